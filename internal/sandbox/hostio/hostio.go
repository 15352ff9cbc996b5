package hostio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/proc"
	"github.com/emerald-flow/emerald/internal/value"
)

// maxBytes bounds a response, a file and each stream of a command.
const maxBytes = 32 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MB", maxBytes>>20)

// IO serves one child process. Close it when that has ended.
type IO struct {
	Access Access
	HTTP   *egress.Client

	mu         sync.Mutex
	sockets    map[int]net.Conn
	lastSocket int
}

// Serve is a sandbox.Handler.
func (o *IO) Serve(ctx context.Context, method string, params value.Value) (result value.Value, err error) {
	switch family, operation := cutFamily(method); family {
	case "fetch":
		result, err = typed(params, func(r Request) (Response, error) { return o.Fetch(ctx, r) })
	case "command":
		result, err = typed(params, func(c command) (output, error) { return o.run(ctx, c) })
	case "fs":
		result, err = typed(params, func(f fileCall) (value.Value, error) { return o.file(operation, f) })
	case "socket":
		result, err = typed(params, func(s socketCall) (value.Value, error) { return o.socket(ctx, operation, s) })
	default:
		err = fmt.Errorf("the host has no call %q", method)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("NotFound: %w", err)
	case errors.Is(err, fs.ErrExist):
		err = fmt.Errorf("AlreadyExists: %w", err)
	}
	return result, err
}

func typed[P, R any](params value.Value, work func(P) (R, error)) (value.Value, error) {
	var decoded P
	if err := value.Decode(params, &decoded); err != nil {
		return value.Value{}, err
	}
	result, err := work(decoded)
	if err != nil {
		return value.Value{}, err
	}
	return value.Of(result)
}

func readAll(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxBytes+1))
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// Request is an HTTP request. Manual ones follow no redirect.
type Request struct {
	URL     string      `json:"url"`
	Method  string      `json:"method"`
	Headers [][2]string `json:"headers"`
	Body    []byte      `json:"body"`
	Manual  bool        `json:"manual"`
}

// Response is an HTTP response, read whole.
type Response struct {
	URL        string      `json:"url"`
	Status     int         `json:"status"`
	StatusText string      `json:"statusText"`
	Headers    [][2]string `json:"headers"`
	Body       []byte      `json:"body"`
}

// Fetch sends a request, if the network is allowed.
func (o *IO) Fetch(ctx context.Context, r Request) (Response, error) {
	if err := o.Access.Need(Network...); err != nil {
		return Response{}, err
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodGet), r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Response{}, errors.New("the request's method or URL is not valid") // the URL may hold a secret
	}
	for _, header := range r.Headers {
		request.Header.Add(header[0], header[1])
	}
	response, err := o.HTTP.Do(request, egress.Policy{FromData: o.Access.Confined, NoRedirects: r.Manual})
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer := Response{URL: response.Request.URL.String(), Status: response.StatusCode, StatusText: http.StatusText(response.StatusCode)}
	for name, texts := range response.Header {
		for _, text := range texts {
			answer.Headers = append(answer.Headers, [2]string{name, strings.ToValidUTF8(text, "\uFFFD")})
		}
	}
	if answer.Body, err = readAll(response.Body); err != nil {
		return Response{}, fmt.Errorf("read the response: %w", err)
	}
	return answer, nil
}

type command struct {
	Program  string            `json:"program"`
	Args     []string          `json:"args"`
	Dir      string            `json:"cwd"`
	Env      map[string]string `json:"env"`
	ClearEnv bool              `json:"clearEnv"`
}

type output struct {
	Code   int    `json:"code"`
	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`
}

func (o *IO) run(ctx context.Context, c command) (output, error) {
	if err := cmp.Or(o.Access.Need(Shell...), o.makeHome()); err != nil {
		return output{}, err
	}
	dir := o.absolute(c.Dir)
	if strings.ContainsAny(c.Program, `/\`) && !filepath.IsAbs(c.Program) {
		c.Program = filepath.Join(dir, c.Program)
	}
	path, err := exec.LookPath(c.Program)
	if err != nil {
		return output{}, err
	}
	// Of two entries with one name, the last counts.
	env := proc.CleanEnv()
	if c.ClearEnv {
		env = []string{}
	}
	for name, text := range c.Env {
		env = append(env, name+"="+text)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capped{full: stop}, &capped{full: stop}
	process, err := proc.Start(proc.Command{Path: path, Args: c.Args, Dir: dir, Env: env, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return output{}, err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	ending := process.Ending()
	if ctx.Err() != nil {
		return output{}, fmt.Errorf("the command's output: %w", context.Cause(ctx))
	}
	result := output{Code: 1, Stdout: stdout.data, Stderr: stderr.data}
	if code, err := strconv.Atoi(strings.TrimPrefix(ending, "exit status ")); err == nil {
		result.Code = code
	} else {
		result.Stderr = append(result.Stderr, ending...)
	}
	return result, nil
}

type capped struct {
	data []byte
	full context.CancelCauseFunc
}

func (c *capped) Write(text []byte) (int, error) {
	if len(c.data)+len(text) > maxBytes {
		c.full(errTooLarge)
	} else {
		c.data = append(c.data, text...)
	}
	return len(text), nil
}

func (o *IO) makeHome() error {
	if o.Access.Home == "" {
		return Denied("there is no data folder to work in")
	}
	return os.MkdirAll(o.Access.Home, 0o700)
}
