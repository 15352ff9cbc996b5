package goplugin

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
)

// runner starts the process for go-plugin, and shows it nothing of the output
// but the handshake: it would cut long lines and log them unmasked.
type runner struct {
	ctx       context.Context // ends a start that takes too long
	command   proc.Command
	process   *proc.Process
	handshake *io.PipeReader
	keep      func() bool // detaches the process from ctx
	stdout    *driver.Stream
}

func (r *runner) Start(context.Context) (err error) {
	reader, writer := io.Pipe()
	r.handshake = reader
	filter := &handshakeFilter{handshake: writer, rest: r.stdout}
	r.command.Stdout = filter
	if r.process, err = proc.Start(r.command); err != nil {
		return err
	}
	r.keep = context.AfterFunc(r.ctx, r.process.Kill)
	go func() {
		<-r.process.Done()
		filter.finish()
	}()
	return nil
}

func (r *runner) Wait(context.Context) error {
	<-r.process.Done()
	return nil
}

func (r *runner) Kill(context.Context) error {
	if r.process != nil {
		r.process.Kill()
	}
	return nil
}

func (r *runner) Name() string                  { return r.command.Path }
func (r *runner) ID() string                    { return r.command.Path }
func (r *runner) Stdout() io.ReadCloser         { return r.handshake }
func (*runner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*runner) Diagnose(context.Context) string { return "" }

func (*runner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*runner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

var handshakeLine = regexp.MustCompile(`\d\|\d+\|(unix|tcp)\|.*\n`)

// maxHandshake is more than a handshake with a certificate in it.
const maxHandshake = 8 << 10

// handshakeFilter picks the handshake out of stdout, so that a plugin may print
// before it serves.
type handshakeFilter struct {
	handshake *io.PipeWriter
	rest      io.Writer

	mu    sync.Mutex
	held  []byte // an unfinished line
	found bool
}

func (f *handshakeFilter) Write(text []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.found {
		return f.rest.Write(text)
	}
	f.held = append(f.held, text...)
	pass := max(bytes.LastIndexByte(f.held, '\n')+1, len(f.held)-maxHandshake)
	if at := handshakeLine.FindIndex(f.held); at != nil {
		f.found = true
		_, _ = f.handshake.Write(f.held[at[0]:at[1]])
		f.held = append(f.held[:at[0]], f.held[at[1]:]...)
		pass = len(f.held)
	}
	_, err := f.rest.Write(f.held[:pass])
	f.held = f.held[pass:]
	return len(text), err
}

func (f *handshakeFilter) finish() {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, _ = f.rest.Write(f.held)
	_ = f.handshake.Close()
}
