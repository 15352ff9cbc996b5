package goplugin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
)

const (
	confineFlag = "--emerald-confine"
	// networkABI is the first version of Landlock that restricts TCP.
	networkABI = 4
)

// confinement is what a process may reach.
type confinement struct {
	Read, Write, Execute []string
	Network              bool
}

// Landlock binds only the process that asks for it. So this binary stands in
// for the plugin, confines itself, and then becomes the plugin.
func init() {
	if len(os.Args) < 4 || os.Args[1] != confineFlag {
		return
	}
	var c confinement
	err := json.Unmarshal([]byte(os.Args[2]), &c)
	if err == nil {
		err = c.enter()
	}
	if err == nil {
		err = syscall.Exec(os.Args[3], os.Args[3:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, "confine the plugin:", err)
	os.Exit(1)
}

func (c confinement) enter() error {
	var rules []landlock.Rule
	grant := func(paths []string, onFile, onFolder landlock.AccessFSSet) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(onFile|onFolder, path).IgnoreIfMissing())
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(onFile, path).IgnoreIfMissing())
			}
		}
	}
	grant(c.Read, ll.AccessFSReadFile, ll.AccessFSReadDir)
	grant(c.Execute, ll.AccessFSReadFile|ll.AccessFSExecute, 0)
	onFolder := landlock.AccessFSSet(ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym)
	if landlockABI() >= 2 {
		onFolder |= ll.AccessFSRefer // asked of an older kernel, it would turn Landlock off
	}
	grant(c.Write, ll.AccessFSWriteFile|ll.AccessFSTruncate, onFolder)
	config := landlock.V4.BestEffort()
	if c.Network {
		return config.RestrictPaths(rules...)
	}
	return config.Restrict(rules...)
}

func landlockABI() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
}

func confinementNotes(declared driver.Declaration) []string {
	switch {
	case declared.Capabilities == nil || landlockABI() >= networkABI:
		return nil
	case landlockABI() == 0:
		return []string{"its capabilities are not enforced: this kernel has no Landlock"}
	default:
		return []string{"its use of the network is not restricted: that needs Linux 6.7"}
	}
}

// confine rewrites a command so that it runs within the access.
func confine(command *proc.Command, access hostio.Access) error {
	if access.Confined && landlockABI() == 0 {
		return driver.Faults{"it is untrusted, and this kernel has no Landlock to confine it with"}
	}
	libraries := []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64"}
	c := confinement{
		Read: []string{
			command.Dir, command.Scratch, "/usr/share", "/dev/null", "/dev/urandom", "/proc/self", "/sys/kernel/mm", "/sys/fs/cgroup",
			"/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/localtime", "/etc/ld.so.cache",
			os.Getenv("SSL_CERT_FILE"), os.Getenv("SSL_CERT_DIR"),
		},
		Write: []string{command.Scratch, "/dev/null"}, Execute: append(libraries, command.Path), Network: access.Has(hostio.Network...),
	}
	if access.Home != "" {
		if err := os.MkdirAll(access.Home, 0o700); err != nil {
			return err
		}
		c.Read, c.Write = append(c.Read, access.Home), append(c.Write, access.Home)
	}
	if access.Has(hostio.Shell...) {
		c.Execute = append(c.Execute, "/bin", "/sbin", "/usr", "/opt", command.Dir)
	}
	if access.Has(hostio.Read...) && !access.Confined {
		c.Read = append(c.Read, allBut("/", access.Hidden)...)
	}
	if access.Has(hostio.Write...) && !access.Confined {
		c.Write = append(c.Write, allBut("/", slices.Concat(access.Hidden, access.ReadOnly))...)
	}
	rules, err := json.Marshal(c)
	command.Env = append(command.Env, "TMPDIR="+command.Scratch)
	command.Path, command.Args = "/proc/self/exe", append([]string{confineFlag, string(rules), command.Path}, command.Args...)
	return err
}

// allBut covers a folder except for some below it, since Landlock can only allow.
func allBut(dir string, barred []string) []string {
	holdsOne := false
	for _, folder := range barred {
		if folder = hostio.Resolve(folder); folder == dir {
			return nil
		}
		inside, err := filepath.Rel(dir, folder)
		holdsOne = holdsOne || err == nil && filepath.IsLocal(inside)
	}
	if !holdsOne {
		return []string{dir}
	}
	var paths []string
	entries, _ := os.ReadDir(dir) // what cannot be listed is not allowed
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			paths = append(paths, allBut(filepath.Join(dir, entry.Name()), barred)...)
		}
	}
	return paths
}
