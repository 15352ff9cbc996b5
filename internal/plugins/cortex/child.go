package cortex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/sandbox"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
)

// stopTime is how long a plugin's last hooks may take.
const stopTime = 3 * time.Second

// child is the part of an Instance that lives in a sandbox: a script's or a module's.
type child struct {
	toolbox
	*sandbox.Child
	io    *hostio.IO
	files map[string]fs.FileInfo // as they were at the start
}

// spawn starts the process. Calls that own does not know go to the host's services.
func (c *child) spawn(language string, memoryMB int, own func(string, value.Value) (value.Value, error)) (err error) {
	c.io = &hostio.IO{Access: c.env.Access, HTTP: c.env.HTTP}
	c.Child, err = sandbox.Start(language, memoryMB, func(ctx context.Context, method string, params value.Value) (value.Value, error) {
		result, err := own(method, params)
		if errors.Is(err, driver.ErrNoSuchCall) {
			return c.io.Serve(ctx, method, params)
		}
		return result, err
	})
	return err
}

func (c *child) watchFile(path string) {
	if c.files == nil {
		c.files = map[string]fs.FileInfo{}
	}
	c.files[path], _ = os.Stat(path) // one that has gone counts as changed
}

// ask calls the child, and makes its errors fit to show.
func (c *child) ask(ctx context.Context, method string, params value.Value) (value.Value, error) {
	result, err := c.Call(ctx, method, params)
	for errors.Is(err, sandbox.ErrHeldUp) {
		if driver.IsMovable(ctx) {
			return result, fmt.Errorf("%w: %w", driver.ErrNotSent, err)
		}
		result, err = c.Call(ctx, method, params)
	}
	if reported, ok := errors.AsType[*sandbox.Error](err); ok {
		if err = driver.Refusal(c.env.Log.Clip(reported.Message)); reported.Spent {
			err = driver.Spend(fmt.Errorf("the plugin was stopped: %w", err))
		}
	}
	return result, err
}

// abort ends a process that did not become ready.
func (c *child) abort(ctx context.Context, err error) error {
	c.end()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("it failed to load: %w", err)
}

func (c *child) end() {
	c.Kill()
	<-c.Done()
	c.io.Close()
}

func (c *child) Stop() {
	defer c.end()
	ctx, cancel := context.WithTimeout(context.Background(), stopTime)
	defer cancel()
	select {
	case <-c.Done():
	default:
		if _, err := c.ask(ctx, "stop", value.Null); err != nil {
			c.env.Log.Print("warn", "it did not stop in good order: "+err.Error())
		}
	}
}

func (c *child) Outdated() bool {
	for path, was := range c.files {
		if now, err := os.Stat(path); err != nil || was == nil || !now.ModTime().Equal(was.ModTime()) || now.Size() != was.Size() {
			return true
		}
	}
	return false
}

func (c *child) Description() (description value.Value, files []string) {
	for path := range c.files {
		files = append(files, path)
	}
	return *c.description.Load(), files
}
