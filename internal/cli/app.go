package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/llm"
	"github.com/emerald-flow/emerald/internal/nodes"
	"github.com/emerald-flow/emerald/internal/nodes/ai"
	"github.com/emerald-flow/emerald/internal/nodes/tools"
	"github.com/emerald-flow/emerald/internal/plugins"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/skills"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/workspace"
)

// app is the parts that every command with pipelines needs. They are built in
// two stages, since which plugins to start may depend on the built-in nodes.
type app struct {
	*workspace.Workspace
	settings  *settings
	publicURL string
	builtIn   catalog.Catalog
	egress    *egress.Client
	plugins   *plugins.Host
	// pluginsAsleep is for a command that needs few of them.
	pluginsAsleep bool
}

// newApp opens the data folder. A scratch one has its own key, and is not synced.
func newApp(ctx context.Context, s *settings, scratch bool, stderr io.Writer) (*app, error) {
	client, err := egress.New(egress.Options{AllowPrivate: s.AllowPrivate})
	if err != nil {
		return nil, wrongCall{fmt.Errorf("EMERALD_ALLOW_PRIVATE: %w", err)}
	}
	db, err := store.Open(ctx, s.DataDir, store.Options{Scratch: scratch})
	if err != nil {
		return nil, err
	}
	key, err := openKey(ctx, s, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	providers, err := llm.Open(ctx, db, key, client.Standard(), s.LLM)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	vault := secrets.NewVault(secretsFromEnvironment())
	a := &app{settings: s, egress: client, Workspace: &workspace.Workspace{Store: db, Key: key, Vault: vault, Log: newLogger(stderr, vault)}}
	a.AI = workspace.AI{Providers: providers}
	a.builtIn = tools.NewCatalog(nodes.BuiltIn(nodes.Services{
		Store: db, Key: key, Egress: client, PublicURL: func() string { return a.publicURL },
		Providers: providers, Skills: func() *skills.Library { return a.plugins.Skills() }, Drafts: a.Workspace,
		Plugins: func() ai.Plugins { return a.plugins },
	}))
	return a, nil
}

// wire starts the plugins, all of them if only is nil, and makes the engine.
func (a *app) wire(ctx context.Context, only []string, observer engine.Observer) {
	s := a.settings
	workingDir, _ := os.Getwd()    // without one, paths are simply relative
	homeDir, _ := os.UserHomeDir() // without one, the user has no plugins of their own
	wired := make(chan struct{})
	defer close(wired)
	a.plugins = plugins.Open(ctx, plugins.Options{
		Dir: plugins.FindDir(s.PluginsDir, workingDir), SkillsDir: skills.FindDir(s.SkillsDir, workingDir),
		WorkingDir: workingDir, HomeDir: homeDir, Agent: s.AgentPlugins, Only: only,
		Log: a.Log, Mask: a.Vault.Mask, HTTP: a.egress.Standard(), Egress: a.egress,
		Store: a.Store, Key: a.Key, Hide: a.Vault.Set, Asleep: a.pluginsAsleep,
		DataDir: filepath.Join(s.DataDir, "plugin-data"), Private: append(s.private, s.DataDir),
		OnChange: func() {
			<-wired
			a.Refresh(ctx)
		},
	})
	a.Catalog = catalog.Union{a.builtIn, tools.NewCatalog(a.plugins)}
	a.Library = &workspace.Library{Store: a.Store, Catalog: a.Catalog, Log: a.Log}
	a.Engine = engine.New(engine.Options{
		Store: a.Store, Key: a.Key, Vault: a.Vault, Pipelines: a.Library, Observer: workspace.TellPlugins(observer, a.plugins), Log: a.Log,
		LinkURL: func(token string) string { return a.publicURL + api.CallbackPrefix + token },
		Slots:   s.MaxRunning, MaxQueued: s.MaxQueued, MaxFileSize: int64(s.MaxFileMB) << 20,
	})
}

// drain stops triggers and then runs, so that the plugins and the store can close.
func (a *app) drain(grace time.Duration) {
	if a.Triggers != nil {
		a.Triggers.Close()
	}
	if a.Engine != nil {
		a.Engine.Close(grace)
	}
}

func (a *app) close() error {
	if a.plugins != nil {
		a.plugins.Close()
	}
	a.egress.Close()
	return a.Store.Close()
}

// newLogger masks every secret that the vault knows, before a line is formatted.
func newLogger(out io.Writer, vault *secrets.Vault) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
			attr.Value = slog.StringValue(vault.Mask(attr.Value.String()))
		}
		return attr
	}}))
}
