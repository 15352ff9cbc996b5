package cortex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/plugins/driver"
	"github.com/emerald-flow/emerald/internal/sandbox/hostio"
	"github.com/emerald-flow/emerald/internal/value"
)

// remote is a plugin of the kind mcp: one tool that posts a bare JSON-RPC request.
type remote struct {
	toolbox
	done chan struct{}
	stop sync.Once
}

var notInToolName = regexp.MustCompile(`[^\w-]+`)

func (m *manifest) startRemote(_ context.Context, env *driver.Env) (driver.Instance, error) {
	r := &remote{done: make(chan struct{})}
	r.manifest, r.env, r.run = m, env, r.post
	r.offer(value.Array(value.Object(
		member("name", value.String("mcp_"+notInToolName.ReplaceAllString(m.name, "_"))),
		member("description", value.String(cmp.Or(m.Manifest.Get("description").Text(), "Calls a method of "+m.name))),
		member("params", value.MustParse(`[
			{"name": "method", "type": "string", "description": "The JSON-RPC method", "required": true},
			{"name": "params", "type": "object", "description": "Its parameters"}]`)),
	)), nil)
	return r, nil
}

func (r *remote) post(ctx context.Context, _ string, args value.Value, _ *catalog.Call) (string, error) {
	request := value.MustParse(`{"jsonrpc":"2.0","id":1}`).With(member("method", args.Get("method")), member("params", cmp.Or(args.Get("params"), value.EmptyObject)))
	// The address is the plugin itself, so it needs no capability.
	client := hostio.IO{HTTP: r.env.HTTP, Access: hostio.Access{Capabilities: hostio.Network, Confined: r.env.Access.Confined}}
	response, err := client.Fetch(ctx, hostio.Request{
		URL: r.manifest.entryPoint, Method: http.MethodPost, Body: []byte(request.JSON()),
		Headers: [][2]string{{"Content-Type", "application/json"}, {"Accept", "application/json"}},
	})
	if err != nil {
		return "", err
	}
	answer, err := value.Parse(response.Body)
	switch failure := answer.Get("error"); {
	case failure.Kind() != value.KindNull:
		return "", driver.Refusal(r.env.Log.Clip(cmp.Or(failure.Get("message"), failure).Text()))
	case response.Status >= http.StatusBadRequest:
		return "", fmt.Errorf("the server answered %d %s", response.Status, response.StatusText)
	case err != nil || answer.Get("result").IsZero():
		return "", errors.New("the server's answer is not a JSON-RPC response")
	}
	return answer.Get("result").JSON(), nil
}

func (*remote) Stuck(bool) bool         { return false }
func (*remote) Outdated() bool          { return false }
func (r *remote) Done() <-chan struct{} { return r.done }
func (*remote) Err() error              { return errors.New("it has been stopped") }
func (r *remote) Stop()                 { r.stop.Do(func() { close(r.done) }) }
