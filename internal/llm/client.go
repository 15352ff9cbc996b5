package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// dialect is one provider's API.
type dialect interface {
	// ask and listModels may return a response together with the SDK's error for its status.
	ask(ctx context.Context, body []byte, retries int) (*http.Response, error)
	listModels(ctx context.Context) (*http.Response, error)
	encode(req *Request, origin string) value.Value
	newReader(stream func(string)) reader
}

// reader puts one answer together.
type reader interface {
	// event takes in a streamed event, and reports whether it was the last.
	event(data value.Value) (last bool)
	// whole takes in an answer that was not streamed.
	whole(body value.Value)
	oversized() bool
	// answer reports false if the model never said that it had finished.
	answer() (Answer, bool)
}

func (ps *Providers) dialect(p Provider) dialect {
	if p.Type == typeAnthropic {
		return anthropicAPI{p, ps.http}
	}
	return openAIAPI{p, ps.http}
}

// errBroken marks an answer that began well and did not end, which the SDKs do not retry.
var errBroken = errors.New("the answer broke off")

// Complete asks a model for one turn.
func (ps *Providers) Complete(ctx context.Context, p Provider, req *Request) (Answer, error) {
	api, origin := ps.dialect(p), p.Type+"/"+p.Name+"/"+req.Model
	body := []byte(api.encode(req, origin).JSON())
	for attempt := 0; ; attempt++ {
		answer, err := complete(ctx, api, body, req)
		if err == nil {
			answer.Role, answer.Origin = Assistant, origin
			return answer, nil
		}
		if !errors.Is(err, errBroken) || attempt >= min(req.Retries, 2) {
			return Answer{}, p.blame(err)
		}
		select {
		case <-time.After(500 * time.Millisecond << attempt):
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
	}
}

func complete(ctx context.Context, api dialect, body []byte, req *Request) (Answer, error) {
	res, err := api.ask(ctx, body, req.Retries)
	if res != nil {
		defer res.Body.Close()
	}
	if err := refusal(res, err); err != nil {
		return Answer{}, err
	}
	r := api.newReader(req.Stream)
	done, err := read(res, r)
	if r.oversized() || errors.Is(err, errOversized) || errors.Is(err, bufio.ErrTooLong) {
		return Answer{}, catalog.Permanent(errOversized)
	}
	answer, finished := r.answer()
	if err == nil && !finished && !done {
		err = errBroken
	}
	return answer, err
}

// read feeds a response to a reader, be it a stream or, from a server that
// ignores the wish for one, plain JSON. It reports whether the end was marked.
func read(res *http.Response, r reader) (done bool, err error) {
	if !strings.HasPrefix(strings.ToLower(res.Header.Get("Content-Type")), "text/event-stream") {
		body, err := readJSON(res.Body)
		if err == nil {
			r.whole(body)
		}
		return true, err
	}
	events := ssestream.NewDecoder(res)
	for !r.oversized() && events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		} else if string(data) == "[DONE]" {
			return true, nil
		}
		switch event, err := value.Parse(data); {
		case err != nil:
			return false, fmt.Errorf("an event of the answer is %w", err)
		case event.Get("error").Kind() != value.KindNull:
			return false, fmt.Errorf("%w: %s", errBroken, messageOf(event))
		case r.event(event):
			return true, nil
		}
	}
	if err := events.Err(); err != nil {
		return false, fmt.Errorf("%w: %w", errBroken, err)
	}
	return false, nil
}

func readJSON(body io.Reader) (value.Value, error) {
	data, err := io.ReadAll(io.LimitReader(body, 4*maxAnswerBytes+1))
	if err != nil {
		return value.Value{}, fmt.Errorf("%w: %w", errBroken, err)
	} else if len(data) > 4*maxAnswerBytes {
		return value.Value{}, errOversized
	}
	parsed, err := value.Parse(data)
	if err != nil {
		return parsed, fmt.Errorf("the answer is %w; check the base URL", err)
	} else if parsed.Get("error").Kind() != value.KindNull {
		return parsed, errors.New(messageOf(parsed))
	}
	return parsed, nil
}

// refusal explains a status in the provider's own words, which the SDKs leave out of their errors.
func refusal(res *http.Response, err error) error {
	if res == nil || res.StatusCode < http.StatusMultipleChoices {
		return err
	}
	data, _ := io.ReadAll(res.Body) // the status says enough by itself
	message := string(data)
	if parsed, err := value.Parse(data); err == nil {
		message = messageOf(cmp.Or(parsed.At(0), parsed))
	}
	seconds, _ := strconv.Atoi(res.Header.Get("Retry-After"))
	status := res.StatusCode
	return &catalog.Failure{
		Err:        errors.New(strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, strings.TrimSpace(message)), ": ")),
		Permanent:  status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout,
		RetryAfter: time.Duration(seconds) * time.Second,
	}
}

func messageOf(body value.Value) string {
	return cmp.Or(body.Get("error").Get("message"), body.Get("error"), body).Text()
}

// blame names the provider in an error, and keeps its key out of it.
func (p Provider) blame(err error) error {
	failure := catalog.FailureOf(err)
	message := err.Error()
	if p.APIKey != "" {
		message = secrets.NewMasker([]string{p.APIKey}).Text(message)
	}
	failure.Err = fmt.Errorf("the provider %s: %s", p.Name, message)
	return &failure
}

// Models lists a provider's models by name.
func (ps *Providers) Models(ctx context.Context, p Provider) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	res, err := ps.dialect(p).listModels(ctx)
	if res != nil {
		defer res.Body.Close()
	}
	var body value.Value
	if err = refusal(res, err); err == nil {
		body, err = readJSON(res.Body)
	}
	if err != nil {
		return nil, p.blame(err)
	}
	var models []string
	for _, model := range body.Get("data").Elements() {
		models = append(models, model.Get("id").Text())
	}
	slices.Sort(models)
	return models, nil
}

// Test lists a provider's models. If it has a default model, what counts is
// whether that one answers, since some lists are public and some servers have none.
func (ps *Providers) Test(ctx context.Context, p Provider) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	models, err := ps.Models(ctx, p)
	if p.Model != "" {
		_, err = ps.Complete(ctx, p, &Request{Model: p.Model, MaxTokens: 16, Messages: []Message{{Role: User, Text: "Say OK."}}, Stream: func(string) {}})
	}
	return models, err
}

// requestBody joins what the author may override, the author's parameters, and
// what they may not. A parameter that is null takes its key out.
func requestBody(defaults []value.Member, req *Request, fixed []value.Member) value.Value {
	var b value.Builder
	for _, m := range defaults {
		if req.Parameters.Get(m.Name).IsZero() {
			b.Set(m.Name, m.Value)
		}
	}
	for name, v := range req.Parameters.Members() {
		if v.Kind() != value.KindNull {
			b.Set(name, v)
		}
	}
	if req.Temperature.Kind() != value.KindNull {
		b.Set("temperature", req.Temperature)
	}
	for _, m := range append(fixed, text("model", req.Model)) {
		b.Set(m.Name, m.Value)
	}
	return b.Value()
}
