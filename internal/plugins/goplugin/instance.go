package goplugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	pluginrunner "github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/value"
)

// stopTime is how long a plugin has to return from main.
const stopTime = time.Second

// instance is one process of a plugin.
type instance struct {
	manifest *manifest
	program  fs.FileInfo // as it was at the start
	log      *driver.Log
	streams  []*driver.Stream
	client   *plugin.Client
	process  *proc.Process
	conn     *grpc.ClientConn
	nodes    []driver.Node

	env         *driver.Env
	path        string
	description value.Value
	calls       openCalls
	hangUp      context.CancelFunc // ends the stream of host calls
}

func (m *manifest) start(ctx context.Context, env *driver.Env) (driver.Instance, error) {
	path, program, err := m.locate()
	if err == nil && m.declared.Hash != "" {
		_, _, err = m.declared.ReadEntry()
	}
	if err != nil {
		return nil, err
	}
	log := env.Log
	// Output comes through the process's pipes and, with the original SDK, through gRPC too.
	stdout, stderr, sentStdout, sentStderr := log.Stdout(), log.Stderr(), log.Stdout(), log.Stderr()
	r := &runner{ctx: ctx, stdout: stdout, command: proc.Command{Path: path, Args: m.args, Dir: m.dir, Stderr: stderr}}
	i := &instance{manifest: m, program: program, path: path, env: env, log: log, streams: []*driver.Stream{sentStdout, sentStderr, stdout, stderr}}
	life, hangUp := context.WithCancel(context.Background())
	i.hangUp = hangUp
	i.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  pluginwire.Handshake,
		Plugins:          pluginwire.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       sentStdout,
		SyncStderr:       sentStderr,
		SkipHostEnv:      true,
		// There a plugin listens on TCP, which any local user could reach.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketRoot()},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(pluginwire.StreamWindow),
			grpc.WithStaticConnWindowSize(pluginwire.ConnectionWindow),
			grpc.WithMaxHeaderListSize(16 << 20), // errors travel as trailers
			grpc.WithDefaultCallOptions(grpc.ForceCodecV2(pluginwire.Codec)),
			grpc.WithDisableRetry(),
		},
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, socketDir string) (pluginrunner.Runner, error) {
			r.command.Env, r.command.Scratch = slices.Concat(proc.CleanEnv(), m.env, cmd.Env), socketDir
			if home := env.Access.Home; home != "" {
				r.command.Env = append(r.command.Env, pluginwire.DataDirVariable+"="+home)
			}
			if m.declared.Capabilities == nil && !env.Access.Confined {
				return r, nil
			}
			return r, confine(&r.command, env.Access)
		},
	})
	client, err := i.client.Client()
	if i.process = r.process; i.process == nil {
		i.client.Kill()
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	if err == nil {
		i.conn = client.(*plugin.GRPCClient).Conn
		go i.serveHostCalls(life)
		i.nodes, err = i.describe(ctx)
	}
	if err != nil || !r.keep() {
		return nil, i.abort(ctx, err)
	}
	return i, nil
}

// socketRoot is a folder whose path leaves room for a socket's, which is
// limited to about 100 bytes.
func socketRoot() string {
	if runtime.GOOS != "windows" && len(os.TempDir()) > 60 {
		return "/tmp"
	}
	return os.TempDir()
}

// abort ends a process that did not become ready, and says why it did not.
func (i *instance) abort(ctx context.Context, err error) error {
	exited := false
	select {
	case <-i.Done():
		exited = true
	default:
		i.process.Kill()
		<-i.Done()
	}
	i.Stop()
	switch _, faulty := errors.AsType[driver.Faults](err); {
	case faulty:
		return err
	case ctx.Err() != nil:
		return i.withTail(fmt.Sprintf("%v; does its main call pluginsdk.Serve?", context.Cause(ctx)))
	case exited:
		return i.withTail(fmt.Sprintf("it ended at start-up (%s)", i.process.Ending()))
	default:
		return i.withTail("it failed at start-up: " + i.log.Clip(err.Error()))
	}
}

func (i *instance) Nodes() []driver.Node  { return i.nodes }
func (i *instance) Done() <-chan struct{} { return i.process.Done() }

func (i *instance) Err() error {
	return i.withTail(fmt.Sprintf("the plugin's process ended (%s)", i.process.Ending()))
}

func (i *instance) withTail(message string) error {
	i.flush()
	if tail := i.log.Tail(); tail != "" {
		message += "\nstderr:\n" + tail
	}
	return errors.New(message)
}

func (i *instance) flush() {
	for _, stream := range i.streams {
		stream.Flush()
	}
}

func (i *instance) Outdated() bool {
	_, now, err := i.manifest.locate()
	return err == nil && (!now.ModTime().Equal(i.program.ModTime()) || now.Size() != i.program.Size())
}

func (i *instance) Stop() {
	force := time.AfterFunc(stopTime, i.process.Kill)
	defer force.Stop()
	i.hangUp()
	i.client.Kill()
	<-i.Done()
	i.flush()
}
