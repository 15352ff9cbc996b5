package pluginsdk

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

// drainTime is how long a closed runtime has to hand over the events that it
// still holds, before its context ends.
const drainTime = 500 * time.Millisecond

// serveTriggers connects a new runtime to the stream, until either ends.
func serveTriggers(plugin pluginapi.Plugin, stream grpc.ServerStream) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	var s triggerSession
	err := guard(func() (err error) {
		s.runtime, err = plugin.OpenTriggerRuntime(ctx)
		return err
	})
	if err != nil {
		return err
	}
	refused := make(chan error, 1)
	go func() {
		refused <- guard(func() error { return s.takeSnapshots(ctx, stream) })
		time.AfterFunc(drainTime, cancel)
		_ = guard(s.close) // the call below reports its error
	}()
	err = guard(func() error { return s.sendEvents(ctx, stream) })
	select {
	case err = <-refused: // why the runtime was closed; Recv only followed
	default:
	}
	cancel()
	if closing := guard(s.close); err == nil {
		return closing
	}
	return err
}

// triggerSession keeps a runtime from getting a snapshot, or a second Close, after Close.
type triggerSession struct {
	runtime  pluginapi.TriggerRuntime
	mu       sync.Mutex
	closed   bool
	closeErr error
}

func (s *triggerSession) takeSnapshots(ctx context.Context, stream grpc.ServerStream) error {
	for {
		var message pluginwire.Message
		if err := stream.RecvMsg(&message); err != nil {
			return exceptEOF(err)
		}
		var snapshot pluginapi.TriggerSubscriptionSnapshot
		if err := json.Unmarshal(message[0], &snapshot); err != nil {
			return err
		}
		if err := s.apply(ctx, snapshot); err != nil {
			return err
		}
	}
}

func (s *triggerSession) apply(ctx context.Context, snapshot pluginapi.TriggerSubscriptionSnapshot) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	return s.runtime.SendSnapshot(ctx, snapshot)
}

func (s *triggerSession) sendEvents(ctx context.Context, stream grpc.ServerStream) error {
	for {
		event, err := s.runtime.Recv(ctx)
		if err != nil || event == nil {
			return exceptEOF(err)
		}
		text, err := pluginwire.Encode(event)
		if err != nil {
			return err
		}
		if err := stream.SendMsg(&pluginwire.Message{text}); err != nil {
			return err
		}
	}
}

func (s *triggerSession) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.closed = true
		s.closeErr = s.runtime.Close()
	}
	return s.closeErr
}

func exceptEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
