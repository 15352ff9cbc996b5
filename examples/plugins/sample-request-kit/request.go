package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const maxBody = 10 << 20

// request is both the action's config and what the tool builds.
type request struct {
	URL             string            `json:"url"`
	Method          string            `json:"method"`
	BearerToken     string            `json:"bearerToken"`
	Headers         map[string]string `json:"headers"`
	Body            string            `json:"body"`
	FollowRedirects bool              `json:"followRedirects"`
}

type answer struct {
	StatusCode int             `json:"status_code"`
	Body       any             `json:"body"`
	Matches    map[string]bool `json:"matches,omitempty"`
}

func (r request) do(ctx context.Context) (answer, error) {
	outgoing, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodGet), r.URL, strings.NewReader(r.Body))
	if err != nil {
		return answer{}, err
	}
	if json.Valid([]byte(r.Body)) {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	if r.BearerToken != "" {
		outgoing.Header.Set("Authorization", "Bearer "+r.BearerToken)
	}
	for name, text := range r.Headers {
		outgoing.Header.Set(name, text)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Headers may hold credentials, so they stay with the first origin.
		if !r.FollowRedirects || len(via) > 5 || next.URL.Host != outgoing.URL.Host || next.URL.Scheme != outgoing.URL.Scheme {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(outgoing)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBody))
	if err != nil {
		return answer{}, fmt.Errorf("read the answer, of at most %d bytes: %w", maxBody, err)
	}
	if json.Valid(text) {
		return answer{StatusCode: response.StatusCode, Body: json.RawMessage(text)}, nil
	}
	return answer{StatusCode: response.StatusCode, Body: string(text)}, nil
}
