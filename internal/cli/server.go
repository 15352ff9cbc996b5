package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/api"
	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/trigger"
	"github.com/emerald-flow/emerald/internal/workspace"
	"github.com/emerald-flow/emerald/web"
	"github.com/spf13/cobra"
)

func serverCommand() *cobra.Command {
	var host, pipelines string
	var port int
	cmd := &cobra.Command{
		Use: "server", Short: "Serve the editor, the API and triggers", Args: cobra.NoArgs,
		Example: "  emerald server --port 9000 --pipelines ./pipelines",
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := loadSettings(cmd)
			if err != nil {
				return err
			}
			if s.Host = cmp.Or(host, s.Host); cmd.Flags().Changed("port") {
				s.Port = port
			}
			var files []workspace.File
			if pipelines != "" {
				if files, err = readPipelines(pipelines); err != nil {
					return err
				}
			}
			return serve(cmd.Context(), s, files, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&host, "host", "", "the address to listen on (default 127.0.0.1)")
	cmd.Flags().IntVar(&port, "port", 8080, "the port to listen on; 0 picks a free one")
	cmd.Flags().StringVar(&pipelines, "pipelines", "", "a folder of pipeline files to publish at start")
	return cmd
}

func serve(ctx context.Context, s *settings, files []workspace.File, stderr io.Writer) (err error) {
	tuneCollector()
	a, err := newApp(ctx, s, false, stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	// Requests wait in the listener's queue until all is ready.
	listener, err := net.Listen("tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --host or --port", err)
	}
	defer listener.Close()
	local := localURL(listener.Addr().(*net.TCPAddr))
	a.publicURL = strings.TrimRight(cmp.Or(s.PublicURL, local), "/")
	public, err := url.Parse(a.publicURL)
	if err != nil {
		return err
	}

	feed := workspace.NewFeed()
	a.wire(ctx, nil, feed)
	a.Triggers = trigger.New(trigger.Options{
		Engine: a.Engine, Store: a.Store, Vault: a.Vault, Plugins: a.plugins, Log: a.Log, MaxBody: int64(s.MaxBodyMB) << 20,
	})
	accounts := auth.New(a.Store, a.Key, s.AdminToken)
	setupToken, err := accounts.SetupToken(ctx)
	if err = cmp.Or(err, a.Open(ctx, files...)); err != nil {
		a.drain(0)
		return err
	}
	control, err := offerControl(s.DataDir, local)
	if err != nil {
		a.drain(0)
		return err
	}
	defer os.Remove(controlFile(s.DataDir))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler: api.New(api.Options{
			Workspace: a.Workspace, Auth: accounts, Plugins: a.plugins, Feed: feed, Editor: web.Files(),
			PublicURL: public, Version: version(), Log: a.Log, Stopping: ctx.Done(), ControlToken: control.Token,
		}),
		ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelError),
	}
	var serveErr error
	var background sync.WaitGroup
	background.Go(func() {
		a.Prune(ctx, store.Retention{Age: s.KeepFor.Duration, Runs: s.KeepRuns}, s.PruneEvery.Duration)
	})
	background.Go(func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	})
	if setupToken != "" {
		fmt.Fprintf(stderr, "Create the admin account with this one-time link:\n  %s/setup?token=%s\n", a.publicURL, setupToken)
	}
	fmt.Fprintf(stderr, "Emerald is ready at %s\n", local)

	<-ctx.Done()
	a.Engine.Stop()
	a.Log.Info("stopping; steps in flight may finish, and the next start carries on")
	shutDown(server, func() { a.drain(s.StopGrace.Duration) })
	background.Wait()
	return serveErr
}

// shutDown keeps open requests alive while runs drain, so that their callers are answered.
func shutDown(server *http.Server, drain func()) {
	const lastReplies = 2 * time.Second
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	var closing sync.WaitGroup
	closing.Go(func() {
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // it reports only the listener, which is closed already
		}
	})
	drain()
	defer time.AfterFunc(lastReplies, giveUp).Stop()
	closing.Wait()
}

func localURL(address *net.TCPAddr) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
