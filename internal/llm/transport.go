package llm

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// maxAnswerBytes bounds what a model writes in one turn. On the wire, each token has an envelope too.
	maxAnswerBytes = 4 << 20
	maxWireBytes   = 128 << 20
	maxErrorBytes  = 64 << 10
	maxCalls       = 128
	// longestSilence is generous, since a model may think for minutes before its first word.
	longestSilence = 10 * time.Minute
)

var (
	errOversized = fmt.Errorf("the model's answer is too large: the limit is %d MB and %d tool calls", maxAnswerBytes>>20, maxCalls)
	errSilent    = fmt.Errorf("nothing arrived for %s", longestSilence)
)

// bounded returns a client whose responses can be neither endless nor silent for ever.
func bounded(client *http.Client) *http.Client {
	copied := *client
	copied.Transport = boundedTransport{client.Transport}
	return &copied
}

type boundedTransport struct{ next http.RoundTripper }

func (t boundedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	silence := time.AfterFunc(longestSilence, func() { cancel(errSilent) })
	res, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		silence.Stop()
		cancel(nil)
		return nil, err
	}
	body := &boundedBody{ReadCloser: res.Body, left: maxWireBytes, beyond: errOversized, silence: silence, cancel: cancel}
	if res.StatusCode >= http.StatusMultipleChoices {
		body.left, body.beyond = maxErrorBytes, io.EOF
	}
	res.Body = body
	return res, nil
}

type boundedBody struct {
	io.ReadCloser
	left    int
	beyond  error
	silence *time.Timer
	cancel  context.CancelCauseFunc
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, b.beyond
	}
	n, err := b.ReadCloser.Read(p)
	b.left -= n
	b.silence.Reset(longestSilence)
	return n, err
}

// Close reads on for a moment, since a stream's last event comes just before
// its end, and only a connection that was read to its end is used again.
func (b *boundedBody) Close() error {
	const moment, trailer = 50 * time.Millisecond, 4 << 10
	b.silence.Reset(moment)
	_, _ = io.CopyN(io.Discard, b.ReadCloser, trailer) // at worst the connection is lost
	b.silence.Stop()
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
