package pluginsdk

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/pluginwire"
)

// served is the way to the server, once Serve has been called.
var served atomic.Pointer[uplink]

// uplink sends the plugin's calls over the stream that the host has opened.
type uplink struct {
	opening        sync.Once
	opened, closed chan struct{}
	stream         grpc.ServerStream
	sending        sync.Mutex
	lastID         atomic.Int64
	waiting        sync.Map // ids to channels
}

type ticketKey struct{}

func (u *uplink) serve(_ any, stream grpc.ServerStream) (err error) {
	err = errors.New("the stream is open already")
	u.opening.Do(func() {
		u.stream = stream
		close(u.opened)
		defer close(u.closed)
		for {
			var response pluginwire.Message
			if err = stream.RecvMsg(&response); err != nil {
				return
			}
			if waiter, ok := u.waiting.LoadAndDelete(string(response[0])); ok {
				waiter.(chan pluginwire.Message) <- response
			}
		}
	})
	return err
}

func (u *uplink) call(ctx context.Context, method string, params json.RawMessage, data []byte) (json.RawMessage, []byte, error) {
	select {
	case <-u.opened:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	id, answer := strconv.FormatInt(u.lastID.Add(1), 36), make(chan pluginwire.Message, 1)
	u.waiting.Store(id, answer)
	defer u.waiting.Delete(id)
	ticket, _ := ctx.Value(ticketKey{}).([]byte)
	u.sending.Lock()
	err := u.stream.SendMsg(&pluginwire.Message{[]byte(id), []byte(method), params, data, ticket})
	u.sending.Unlock()
	if err != nil {
		return nil, nil, err
	}
	select {
	case response := <-answer:
		if len(response[1]) > 0 {
			return nil, nil, errors.New(string(response[1]))
		}
		return response[2], response[3], nil
	case <-u.closed:
		return nil, nil, errors.New("the server has gone")
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}
