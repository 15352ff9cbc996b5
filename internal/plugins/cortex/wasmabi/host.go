package wasmabi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
)

const httpTime = 30 * time.Second

// A panic in a host function is a trap, which fails the call.
var hostFunctions = map[string]func(ctx context.Context, g *guest, a []uint64) int64{
	"host_get_abi_version": func(context.Context, *guest, []uint64) int64 { return abiVersion },
	"host_get_time_ms":     func(context.Context, *guest, []uint64) int64 { return time.Now().UnixMilli() },
	"host_free":            func(context.Context, *guest, []uint64) int64 { return 0 },
	"host_alloc": func(_ context.Context, g *guest, a []uint64) int64 {
		if size := api.DecodeI32(a[0]); size > 0 {
			return int64(g.alloc(uint32(size)))
		}
		return 0
	},
	"host_random": func(_ context.Context, g *guest, a []uint64) int64 {
		rand.Read(g.view(a[0], a[1]))
		return 0
	},
	"host_log": func(ctx context.Context, g *guest, a []uint64) int64 {
		g.ask(ctx, "log", value.Object(field("message", g.text(a[0], a[1]))))
		return 0
	},
	"host_get_config": func(ctx context.Context, g *guest, a []uint64) int64 {
		return g.give(g.ask(ctx, Setting, value.String(g.text(a[0], a[1]))), a[2], a[3])
	},
	"host_get_state": func(ctx context.Context, g *guest, a []uint64) int64 {
		return g.give(g.ask(ctx, "state.get", value.Object(field("key", g.text(a[0], a[1])))), a[2], a[3])
	},
	"host_set_state": func(ctx context.Context, g *guest, a []uint64) int64 {
		g.ask(ctx, "state.set", value.Object(field("key", g.text(a[0], a[1])), field("value", g.text(a[2], a[3]))))
		return 0
	},
	"host_http_request": func(ctx context.Context, g *guest, a []uint64) int64 {
		status, body, err := g.fetch(ctx, g.text(a[0], a[1]), g.text(a[2], a[3]), g.text(a[4], a[5]), g.text(a[6], a[7]))
		if err != nil {
			body = []byte(err.Error())
		}
		g.put32(a[8], status)
		if g.write(body[:min(len(body), bufferSize-8)], a[9], a[10]); err != nil {
			return -1
		}
		return 0
	},
}

func (g *guest) hostFunction(name string) api.GoFunc {
	return func(ctx context.Context, stack []uint64) {
		if hostFunctions[name] == nil {
			panic(fmt.Errorf("it called env.%s, which the host does not have", name))
		}
		if result := hostFunctions[name](ctx, g, stack); len(stack) > 0 {
			stack[0] = uint64(result)
		}
	}
}

func field(name, text string) value.Member {
	return value.Member{Name: name, Value: value.String(text)}
}

func (g *guest) ask(ctx context.Context, method string, params value.Value) value.Value {
	result, err := g.parent.Call(ctx, method, params)
	if err != nil {
		panic(err)
	}
	return result
}

func (g *guest) fetch(ctx context.Context, method, url, body, headers string) (status int, content []byte, err error) {
	if url == "" {
		return http.StatusBadRequest, nil, errors.New("the request has no URL")
	}
	request := hostio.Request{Method: strings.ToUpper(method), URL: url, Body: []byte(body)}
	named, err := value.Parse([]byte(cmp.Or(headers, "{}")))
	if err != nil {
		return http.StatusInternalServerError, nil, fmt.Errorf("the headers are %w", err)
	}
	for name, text := range named.Members() {
		request.Headers = append(request.Headers, [2]string{name, text.Text()})
	}
	ctx, cancel := context.WithTimeout(ctx, httpTime)
	defer cancel()
	var response hostio.Response
	exchanged, err := value.Of(request)
	if err == nil {
		exchanged, err = g.parent.Call(ctx, "fetch", exchanged)
	}
	switch err = cmp.Or(err, value.Decode(exchanged, &response)); {
	case err == nil:
		return response.Status, response.Body, nil
	case ctx.Err() != nil:
		return http.StatusRequestTimeout, nil, err
	case strings.HasPrefix(err.Error(), hostio.Denied("").Error()):
		return http.StatusForbidden, nil, err
	default:
		return http.StatusInternalServerError, nil, err
	}
}

func (in *instance) view(at, size uint64) []byte {
	data, inside := in.memory.Read(uint32(at), uint32(size))
	if !inside {
		panic(errors.New("it gave the host an address outside its memory"))
	}
	return data
}

// text stops at a NUL, or at the size of a buffer.
func (in *instance) text(at, size uint64) string {
	text, _, _ := bytes.Cut(in.view(at, uint64(min(max(api.DecodeI32(size), 0), bufferSize, int32(in.memory.Size()-uint32(at))))), []byte{0})
	return string(text)
}

func (in *instance) put32(at uint64, n int) {
	in.view(at, 4)
	in.memory.WriteUint32Le(uint32(at), uint32(n))
}

// write fills a buffer whose capacity stands at length, and puts there how much it wrote.
func (in *instance) write(data []byte, out, length uint64) {
	capacity, _ := in.memory.ReadUint32Le(uint32(length))
	data = data[:min(uint32(len(data)), cmp.Or(capacity, bufferSize))]
	in.put32(length, copy(in.view(out, uint64(len(data))), data))
}

func (in *instance) give(v value.Value, out, length uint64) int64 {
	if v.Kind() == value.KindNull {
		return -1
	}
	in.write([]byte(v.Text()), out, length)
	return 0
}
