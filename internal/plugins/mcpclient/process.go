package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/proc"
)

// process is a stdio server, as an MCP transport and its one connection. Unlike
// the SDK's own, it ends the server's whole tree, survives stray lines on
// stdout, and lets a call give up on a server that has stopped reading.
type process struct {
	*proc.Process
	stdin          *os.File
	stdout, stderr *driver.Stream
	outgoing       chan []byte
	incoming       chan jsonrpc.Message // closes after readErr is set
	readErr        error
	drained        chan struct{}
	closed         chan struct{}
	closeOnce      sync.Once
	exited         atomic.Bool // it ended before it was asked to
}

func startProcess(command proc.Command, log *driver.Log) (*process, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	output, theirStdout := io.Pipe()
	p := &process{
		stdin: stdin, stdout: log.Stdout(), stderr: log.Stderr(), outgoing: make(chan []byte),
		incoming: make(chan jsonrpc.Message), drained: make(chan struct{}), closed: make(chan struct{}),
	}
	command.Stdin, command.Stdout, command.Stderr = theirStdin, theirStdout, p.stderr
	if p.Process, err = proc.Start(command); err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", command.Path, err), stdin.Close())
	}
	go p.receive(output)
	go p.send()
	go func() {
		<-p.Done()
		select {
		case <-p.closed:
		default:
			p.exited.Store(true)
		}
		_ = theirStdout.Close()
	}()
	return p, nil
}

func (p *process) receive(output io.Reader) {
	defer close(p.drained)
	lines := bufio.NewScanner(output)
	lines.Buffer(make([]byte, 64<<10), maxMessage)
	lines.Split(splitLinesOnce())
	for lines.Scan() {
		message, err := jsonrpc.DecodeMessage(bytes.Clone(lines.Bytes()))
		if err != nil {
			_, _ = p.stdout.Write(lines.Bytes())
			continue
		}
		select {
		case p.incoming <- message:
		case <-p.closed:
		}
	}
	if p.readErr = io.EOF; lines.Err() != nil {
		p.readErr = errTooLarge
	}
	close(p.incoming)
	// A broken pipe would end the server with an error of its own, and hide the cause.
	_, _ = io.Copy(io.Discard, output)
}

// splitLinesOnce searches each byte once. bufio.ScanLines would search a long
// line again after every read.
func splitLinesOnce() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := searched + bytes.IndexByte(data[searched:], '\n') + 1
		if end == searched {
			if searched = len(data); !atEOF || len(data) == 0 {
				return 0, nil, nil
			}
			end = len(data)
		}
		searched = 0
		return end, data[:end], nil
	}
}

func (p *process) send() {
	for {
		select {
		case line := <-p.outgoing:
			// If this fails the server has gone, which Read reports.
			_, _ = p.stdin.Write(line)
		case <-p.closed:
			return
		}
	}
}

func (p *process) Connect(context.Context) (mcp.Connection, error) { return p, nil }
func (p *process) SessionID() string                               { return "" }

func (p *process) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, open := <-p.incoming:
		if !open {
			return nil, p.readErr
		}
		return message, nil
	case <-p.closed:
		return nil, errClosed
	}
}

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	select {
	case p.outgoing <- append(line, '\n'):
		return nil
	case <-p.closed:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *process) Close() error {
	p.closeOnce.Do(func() {
		close(p.closed)
		_ = p.stdin.Close()
	})
	return nil
}

// stop takes the steps that MCP prescribes: the end of input, SIGTERM, a kill.
func (p *process) stop() {
	_ = p.Close()
	defer time.AfterFunc(stopTime, p.Terminate).Stop()
	defer time.AfterFunc(2*stopTime, p.Kill).Stop()
	<-p.Done()
	<-p.drained
	p.stdout.Flush()
	p.stderr.Flush()
}
