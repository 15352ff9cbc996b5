package plugins

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
)

// Trust says how far a plugin's capabilities reach.
type Trust string

// The levels of trust.
const (
	Trusted   Trust = "trusted"   // as far as the server's own user
	Signed    Trust = "signed"    // the same, but for the server's own files; the default
	Untrusted Trust = "untrusted" // its own folders and public addresses, and no shell unless that is granted
)

var errDisabled = errors.New("it is disabled")

// policy is what the operator has decided about a plugin.
type policy struct {
	Disabled bool     `json:"disabled"`
	Trust    Trust    `json:"trust"`
	Granted  []string `json:"granted"`
	Denied   []string `json:"denied"`
	// Source is where it was installed from, unless it was put there by hand.
	Source string `json:"source"`
}

// effective is declared + granted - denied. To deny one capability is to deny those that allow the same.
func (p policy) effective(declared []string) []string {
	all := slices.Concat(declared, p.Granted)
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(capability string) bool {
		return slices.ContainsFunc(hostio.Kin(capability), func(kin string) bool { return slices.Contains(p.Denied, kin) }) ||
			p.Trust == Untrusted && slices.Contains(hostio.Shell, capability) && !slices.Contains(p.Granted, capability)
	})
}

// admit applies the operator's decisions to a package that was found.
func (h *Host) admit(f *found) {
	l := h.ledger(f.ID)
	var err error
	if f.policy, err = readRecord[policy](l, policyKey); err == nil && f.err == nil {
		err = l.settings.declare(f.Settings)
	}
	f.access = hostio.Access{Capabilities: f.policy.effective(f.Capabilities), Package: f.Dir, Home: h.homeOf(f.ID), Confined: f.policy.Trust == Untrusted}
	if f.policy.Trust != Trusted {
		f.access.Hidden, f.access.ReadOnly = append([]string{"/proc", "/sys", "/dev"}, h.opts.Private...), []string{h.opts.Dir, f.Dir}
	}
	if f.policy.Disabled {
		err = errDisabled
	}
	if f.err = cmp.Or(err, f.err); f.err != nil {
		f.Parts, f.Skills = nil, nil
	}
}

// folderName is an id as one part of a path.
func folderName(id string) string {
	if strings.HasPrefix(id, ".") {
		return "%2E" + url.QueryEscape(id[1:])
	}
	return url.QueryEscape(id)
}

func (h *Host) homeOf(id string) string {
	if h.opts.DataDir == "" {
		return ""
	}
	return filepath.Join(h.opts.absolute(h.opts.DataDir), folderName(id))
}

// Permissions is what a plugin may do.
type Permissions struct {
	Trust     Trust    `json:"trust" enum:"trusted,signed,untrusted"`
	Declared  []string `json:"declared"`
	Granted   []string `json:"granted"`
	Denied    []string `json:"denied"`
	Effective []string `json:"effective"`
	Known     []string `json:"known" doc:"Every capability that this server offers"`
	Enforced  bool     `json:"enforced" doc:"False for MCP servers, and for a Go plugin that declares no capabilities"`
}

func (f found) permissions() Permissions {
	return Permissions{
		cmp.Or(f.policy.Trust, Signed), f.Capabilities, f.policy.Granted, f.policy.Denied, f.access.Capabilities,
		slices.Concat(driver.Permissions, driver.ExtensionPoints), f.format == CortexPrism || f.format == Emerald && (f.Capabilities != nil || f.access.Confined),
	}
}

// PermissionChange leaves alone what it does not name.
type PermissionChange struct {
	Trust Trust             `json:"trust,omitempty" enum:"trusted,signed,untrusted"`
	Set   map[string]string `json:"set,omitempty" doc:"For each capability: grant, deny, or default for what the manifest says"`
}

// Permit changes what a plugin may do, and restarts it.
func (h *Host) Permit(ctx context.Context, id string, change PermissionChange) error {
	return h.decide(ctx, id, func(f found, p *policy) error {
		if !slices.Contains([]Trust{"", Trusted, Signed, Untrusted}, change.Trust) {
			return invalid("the trust must be trusted, signed or untrusted, not %q", change.Trust)
		}
		p.Trust = cmp.Or(change.Trust, p.Trust)
		f.access.Confined = p.Trust == Untrusted
		if !f.permissions().Enforced && (len(change.Set) > 0 || f.access.Confined) {
			return invalid("the plugin %s is not confined, so this would have no effect; a Go plugin is once it declares capabilities or is untrusted", id)
		}
		for capability, decision := range change.Set {
			if strings.Count(capability, ":") != 1 && capability != driver.Tools {
				return invalid("%q is not a capability; they are %s", capability, strings.Join(f.permissions().Known, ", "))
			}
			if decision == "deny" && !slices.Contains(slices.Concat(f.permissions().Known, f.access.Capabilities, p.Denied), capability) {
				return invalid("there is no capability %q to deny; they are %s", capability, strings.Join(f.permissions().Known, ", "))
			}
			named := func(other string) bool { return other == capability }
			p.Granted, p.Denied = slices.DeleteFunc(p.Granted, named), slices.DeleteFunc(p.Denied, named)
			switch decision {
			case "grant":
				p.Granted = append(p.Granted, capability)
			case "deny":
				p.Denied = append(p.Denied, capability)
			case "default":
			default:
				return invalid("%s must be set to grant, deny or default, not %q", capability, decision)
			}
		}
		return nil
	})
}

// Enable starts a plugin or stops it, for good. It waits for either.
func (h *Host) Enable(ctx context.Context, id string, enabled bool) error {
	return h.decide(ctx, id, func(_ found, p *policy) error {
		p.Disabled = !enabled
		return nil
	})
}

// decide changes a policy. The old process never stands in for a new one that
// fails, since it would keep the rights that it has lost.
func (h *Host) decide(ctx context.Context, id string, change func(found, *policy) error) error {
	h.managing.Lock()
	defer h.managing.Unlock()
	f, err := h.find(id)
	if err != nil {
		return err
	}
	l := h.ledger(id)
	decided, err := readRecord[policy](l, policyKey)
	if err != nil {
		return err
	}
	if err := change(f, &decided); err != nil {
		return err
	}
	if err := saveRecord(l, policyKey, decided); err != nil {
		return err
	}
	for _, p := range h.partsByID(id) {
		p.interrupt()
	}
	if h.reload(ctx, id); decided.Disabled {
		h.awaitStopped(ctx, id)
	}
	return nil
}
