package goplugin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/pluginwire"
	"github.com/emerald-flow/emerald/internal/value"
)

const maxFileSize = 1 << 30

// openCalls lets a plugin reach the files of a run, only while it works for that run.
type openCalls struct {
	last     atomic.Int64
	byTicket sync.Map
}

type openCall struct {
	mu   sync.Mutex
	call *catalog.Call // nil once it has returned
}

func (i *instance) callFor(ctx context.Context, call *catalog.Call, method string, request *pluginwire.Message) (value.Value, error) {
	ticket, open := strconv.FormatInt(i.calls.last.Add(1), 36), &openCall{call: call}
	i.calls.byTicket.Store(ticket, open)
	defer func() {
		i.calls.byTicket.Delete(ticket)
		open.mu.Lock()
		defer open.mu.Unlock()
		open.call = nil
	}()
	request[pluginwire.Ticket] = []byte(ticket)
	return i.call(ctx, methodPrefix+method, request)
}

// serveHostCalls ends with the connection, or at once if the plugin has the original SDK.
func (i *instance) serveHostCalls(ctx context.Context) {
	stream, err := i.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, methodPrefix+pluginwire.HostCalls)
	var sending sync.Mutex
	for err == nil {
		var request pluginwire.Message
		if err = stream.RecvMsg(&request); err != nil {
			return
		}
		go func() {
			result, data, err := i.answer(&request)
			response := pluginwire.Message{request[0], nil, []byte(result.JSON()), data}
			if err != nil {
				response[1] = []byte(err.Error())
			}
			sending.Lock()
			defer sending.Unlock()
			_ = stream.SendMsg(&response) // it fails only if the plugin has gone
		}()
	}
}

var errNoCall = errors.New("files can be used only while Execute or ExecuteTool runs, with its context")

func (i *instance) answer(request *pluginwire.Message) (result value.Value, data []byte, err error) {
	method := string(request[1])
	params, err := value.Parse(request[2])
	if err != nil {
		return result, nil, err
	}
	if method != "file.save" && method != "file.read" {
		result, err = i.env.Serve(method, params)
		return result, nil, err
	}
	found, ok := i.calls.byTicket.Load(string(request[pluginwire.Ticket]))
	if !ok {
		return result, nil, errNoCall
	}
	open := found.(*openCall)
	open.mu.Lock()
	defer open.mu.Unlock()
	if open.call == nil {
		return result, nil, errNoCall
	}
	if method == "file.save" {
		file, err := open.call.Files().Save(params.Get("name").Text(), params.Get("type").Text(), bytes.NewReader(request[3]))
		return file.Value(), nil, err
	}
	file, ok := params.File()
	if !ok {
		return result, nil, errors.New("that is not a file handle")
	}
	content, size, err := open.call.Files().Open(file)
	if err != nil {
		return result, nil, err
	}
	defer content.Close()
	if size > maxFileSize {
		return result, nil, errors.New("the file is larger than the limit of 1 GB for plugins")
	}
	data, err = io.ReadAll(content)
	return result, data, err
}
