package plugins

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/plugins/hooks"
	"github.com/emerald-flow/emerald/internal/value"
)

// hooked is one declared hook. Without a part it fails, so that a policy which cannot load still blocks.
type hooked struct {
	id, hook string
	part     *plugin
	broken   error
}

func hooksOf(f found, p *plugin) (declared []hooked) {
	for _, hook := range []string{"pre", "post"} {
		if f.access.Has("middleware:" + hook) {
			declared = append(declared, hooked{f.ID, hook, p, f.err})
		}
	}
	return declared
}

// Hooks lists the hooks of the enabled plugins, in order, for one call of an agent.
func (h *Host) Hooks(run catalog.Runtime) []hooks.Hook {
	var list []hooks.Hook
	for _, declared := range h.audience.Load().hooks {
		p, log := declared.part, h.logger(declared.id, declared.id)
		h.ledger(declared.id).settings.conceal(run)
		list = append(list, hooks.Hook{Plugin: declared.id, Log: log, Run: func(ctx context.Context, moment value.Value) (value.Value, error) {
			if p == nil {
				return value.Null, unavailable(declared.id, declared.broken)
			}
			return invoke(ctx, p, func(ctx context.Context, run *running) (value.Value, error) {
				if extension, ok := run.Instance.(driver.Extension); ok {
					return extension.Hook(ctx, declared.hook, moment)
				}
				return value.Null, nil
			})
		}})
	}
	return list
}

func (f found) commands() []driver.Command {
	if f.err != nil || !f.access.Has(driver.Commands) {
		return nil
	}
	return f.Commands
}

// RunCommand runs one of a plugin's commands, and returns what it printed, masked.
func (h *Host) RunCommand(ctx context.Context, id, name string, options value.Value) (string, error) {
	f, err := h.find(id)
	if err != nil {
		return "", err
	}
	p := h.mainPart(id)
	if p == nil || !slices.ContainsFunc(f.commands(), func(c driver.Command) bool { return c.Name == name }) {
		return "", notFound("the plugin %s offers no command %q", id, name)
	}
	printed, err := invoke(ctx, p, func(ctx context.Context, run *running) (string, error) {
		if extension, ok := run.Instance.(driver.Extension); ok {
			return extension.Command(ctx, name, options.AsObject())
		}
		return "", errors.New("its runtime has no commands")
	})
	if err != nil {
		return "", invalid("%v", err)
	}
	return h.opts.Mask(printed), nil
}

func (f found) panels() []driver.Panel {
	if f.err != nil || !f.access.Has(driver.Panels) {
		return nil
	}
	return f.Panels
}

// HasPanels reports whether a plugin may show panels now.
func (h *Host) HasPanels(id string) bool {
	f, err := h.find(id)
	return err == nil && len(f.panels()) > 0
}

var panelFileTypes = strings.Fields(".html .htm .css .js .mjs .svg .png .jpg .jpeg .gif .webp .ico .woff .woff2")

// PanelFile reads a panel's page, or a web file in or below its folder.
func (h *Host) PanelFile(id, name string) ([]byte, error) {
	f, err := h.find(id)
	if err != nil {
		return nil, err
	}
	beside := func(panel driver.Panel) bool {
		folder := path.Dir(panel.Path)
		return folder == "." || strings.HasPrefix(name, folder+"/")
	}
	if fs.ValidPath(name) && !strings.Contains("/"+name, "/.") && slices.Contains(panelFileTypes, path.Ext(name)) && slices.ContainsFunc(f.panels(), beside) {
		if root, err := os.OpenRoot(f.Dir); err == nil {
			defer root.Close()
			if content, err := root.ReadFile(name); err == nil {
				return content, nil
			}
		}
	}
	return nil, notFound("the plugin %s has no panel file %s", id, name)
}
