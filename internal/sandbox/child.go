// Package sandbox runs other people's code in a child process of this same
// binary, with an empty environment and a memory cap. The child is given no
// I/O of its own: it calls its parent, which decides what to allow.
//
// A language is a package that calls Register in its init.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

const childName = "emerald-sandbox"

// Child is a running child process. It ends by itself when its parent does.
type Child struct {
	peer    *Peer
	process *os.Process
	done    chan struct{}
	err     error // set before done closes
}

// Start runs a registered language, whose live data may take memoryMB. The
// handler answers the child's calls.
func Start(language string, memoryMB int, handle Handler) (*Child, error) {
	self := "/proc/self/exe" // stays valid when an upgrade replaces the file
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	var stderr firstWords
	cmd := &exec.Cmd{Path: self, Args: []string{childName, language, strconv.Itoa(memoryMB)}, Env: []string{}, Stderr: &stderr}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start a script process: %w", err)
	}
	c := &Child{peer: newPeer(in), process: cmd.Process, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		handlers := c.peer.listen(out, handle)
		c.Kill()
		_ = cmd.Wait() // ProcessState says more
		handlers.Wait()
		c.err = ending(cmd.ProcessState, string(stderr), memoryMB)
	}()
	return c, nil
}

func ending(state *os.ProcessState, stderr string, memoryMB int) error {
	if strings.Contains(stderr, "out of memory") || strings.Contains(stderr, "cannot allocate memory") {
		return outOfMemory(memoryMB)
	}
	if cause, _, _ := strings.Cut(stderr, "\n"); cause != "" {
		return fmt.Errorf("the script's process ended: %s", cause)
	}
	return fmt.Errorf("the script's process ended (%s)", state)
}

func outOfMemory(memoryMB int) error {
	return &Error{Message: fmt.Sprintf("it ran out of memory; the limit is %d MB", memoryMB), Spent: true}
}

// Call asks the child. When ctx ends the child is asked to stop that work; only Kill makes sure.
func (c *Child) Call(ctx context.Context, method string, params value.Value) (value.Value, error) {
	result, err := c.peer.Call(ctx, method, params)
	if errors.Is(err, errClosed) {
		return result, c.Err()
	}
	return result, err
}

// Kill ends the child. It does not wait.
func (c *Child) Kill() { _ = c.process.Kill() }

// Done closes when the child has ended, and the parent's work for it too.
func (c *Child) Done() <-chan struct{} { return c.done }

// Err waits for Done, and says why the child ended.
func (c *Child) Err() error {
	<-c.done
	return c.err
}

// firstWords keeps the start of a crash report, which names its cause.
type firstWords []byte

func (w *firstWords) Write(text []byte) (int, error) {
	*w = append(*w, text[:min(len(text), 2048-len(*w))]...)
	return len(text), nil
}
