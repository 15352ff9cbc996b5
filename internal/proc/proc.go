// Package proc starts programs that cannot outlive this one, nor leave
// children behind when they end.
package proc

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// Command is a program to start.
type Command struct {
	Path           string
	Args           []string // without the program's name
	Dir            string
	Env            []string  // the whole environment
	Stdin          io.Reader // nil for none
	Stdout, Stderr io.Writer
	// Scratch, if set, is a folder that is removed when the program has ended.
	Scratch string
}

// pipeDelay bounds the wait for output that an escaped descendant holds open.
const pipeDelay = time.Second

// Process is a started program, with all its descendants.
type Process struct {
	kill, terminate func()
	done            chan struct{}
	ending          string
}

// Kill ends the program and its descendants. It does not wait.
func (p *Process) Kill() { p.kill() }

// Terminate asks the program to end, where the system has a signal for that.
func (p *Process) Terminate() { p.terminate() }

// Done closes when they have all ended and their output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ending waits for Done and says how the program ended, such as "exit status 3".
func (p *Process) Ending() string {
	<-p.done
	return p.ending
}

var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NO_PROXY",
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
}

// CleanEnv returns the few variables of this process that programs need and
// that hold no credential.
func CleanEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, text, _ := strings.Cut(variable, "=")
		name = strings.ToUpper(name)
		if name == "HTTP_PROXY" || name == "HTTPS_PROXY" {
			return strings.Contains(text, "@")
		}
		return !slices.Contains(inherited, name)
	})
}
