package trigger

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/nodes/triggers"
	"github.com/emerald-flow/emerald/internal/pipeline"
	"github.com/emerald-flow/emerald/internal/value"
)

// Refusal is why a request starts no run, in words for the caller.
type Refusal struct {
	Status int
	Reason string
	// Allow lists the methods that the path takes.
	Allow []string
}

func (r *Refusal) Error() string { return r.Reason }

func refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Reason: fmt.Sprintf(format, args...)}
}

var errSignature = refuse(http.StatusUnauthorized, "the signature is missing or wrong")

// Accept starts the run for a request to a webhook, or to a draft that listens
// for a test. The path is what follows the route's prefix, still escaped.
func (s *Service) Accept(req *http.Request, path string, test bool) (*Hook, *engine.Ticket, error) {
	table := s.routes.Load()
	if test {
		table = s.listeners.routes()
	}
	var allowed []string
	segments := splitPath(path)
	h := table.find(req.Method, segments, &allowed)
	switch {
	case h != nil:
	case allowed != nil:
		return nil, nil, &Refusal{http.StatusMethodNotAllowed, "this webhook takes " + strings.Join(allowed, " or "), allowed}
	case test:
		return nil, nil, refuse(http.StatusNotFound, "no draft is listening here; choose Listen in the editor first")
	default:
		return nil, nil, refuse(http.StatusNotFound, "no published pipeline has this webhook")
	}
	start := engine.Start{Target: h.Target, ID: s.Engine.NewID(), Test: h.test, Await: engine.AwaitResult}
	switch h.Config.Respond {
	case "accepted":
		start.Await = engine.AwaitNothing
	case "summary":
		start.Await = engine.AwaitEnd
	}
	body := &bodyReader{engine: s.Engine, owner: start.ID, limit: s.MaxBody}
	var ticket *engine.Ticket
	err := s.read(h, req, segments, body, &start)
	if err == nil {
		ticket, err = s.Engine.Start(req.Context(), start)
	}
	if _, lacksKey := errors.AsType[engine.InputError](err); lacksKey {
		err = refuse(http.StatusBadRequest, "the request lacks what this pipeline uses as its concurrency key")
	}
	if body.saved && (err != nil || ticket.Duplicate) {
		if err := s.Engine.Files(start.ID).Discard(); err != nil {
			s.Log.Error("could not remove the upload of a refused request", "error", err)
		}
	}
	if err == nil && h.test {
		s.StopListening(ticket.Run.Pipeline)
	}
	return h, ticket, err
}

// read checks the caller and fills in the start.
func (s *Service) read(h *Hook, req *http.Request, segments []string, body *bodyReader, start *engine.Start) error {
	data := &pipeline.Data{In: value.EmptyObject, Lookup: s.Vault.Get}
	config := h.Config
	if !h.Trigger.Config.IsConstant() {
		rendered, err := h.Trigger.Config.Render(data)
		if err == nil {
			config, err = catalog.Decode[triggers.WebhookConfig](h.Trigger.Def.Fields, rendered)
		}
		if err != nil {
			return fmt.Errorf("render the config of the webhook %s: %w", nameOf(h.Target), err)
		}
	}
	query, err := parseForm(req.URL.RawQuery)
	if err != nil {
		return refuse(http.StatusBadRequest, "the query %v", err)
	}
	if h.needsToken {
		if !hasToken(req, query, config.Token) {
			return refuse(http.StatusUnauthorized, "the token is missing or wrong")
		}
		data.Conceal(config.Token)
	}
	request := triggers.Request{
		Path: "/webhook/" + strings.Join(segments, "/"), Method: req.Method, Query: query, Params: h.params(segments),
		Headers: headersOf(req.Header), ContentType: req.Header.Get("Content-Type"), UserAgent: req.UserAgent(),
	}
	request.RemoteIP, _, _ = net.SplitHostPort(req.RemoteAddr)
	if h.needsSignature {
		request.Body, request.RawBody, err = readSigned(body, req, &config)
	} else {
		request.Body, request.RawBody, err = body.read(req, req.Body)
	}
	if err != nil {
		return err
	}
	start.Output = request.Value()
	key := req.Header.Get("Idempotency-Key")
	if key != "" {
		// Callers choose these keys, so one caller's must not fetch another's answer.
		key = fmt.Sprintf("%q %q %q", req.Header.Get("Authorization"), request.Path, key)
	}
	if config.IdempotencyKey != nil {
		data.Fired = start.Output
		chosen, err := config.IdempotencyKey(start.Output, value.Value{}, 0)
		if err != nil {
			return refuse(http.StatusBadRequest, "the request lacks what this webhook uses as its idempotency key")
		}
		key = chosen.Text()
	}
	if key != "" && !h.test {
		start.Key = "webhook " + nameOf(h.Target) + " " + key
	}
	start.Secrets = slices.Concat(data.Concealed, credentialsIn(req.Header))
	return nil
}

func hasToken(req *http.Request, query value.Value, want string) bool {
	given := cmp.Or(req.Header.Get("X-Emerald-Webhook-Token"), auth.Bearer(req.Header), query.Get("token").Text())
	return want != "" && hmac.Equal([]byte(given), []byte(want))
}

var hashes = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

// readSigned judges the signature first, so that a stranger learns nothing of how the body is read.
func readSigned(body *bodyReader, req *http.Request, config *triggers.WebhookConfig) (value.Value, string, error) {
	given := strings.TrimSpace(req.Header.Get(config.HMACHeader))
	if given == "" || config.HMACSecret == "" {
		return value.Value{}, "", errSignature
	}
	mac := hmac.New(hashes[config.HMACAlgorithm], []byte(config.HMACSecret))
	signed := io.TeeReader(req.Body, mac)
	parsed, raw, err := body.read(req, signed)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusRequestEntityTooLarge {
		return value.Value{}, "", err
	}
	if _, err := io.Copy(io.Discard, io.LimitReader(signed, body.limit)); err != nil {
		return value.Value{}, "", errSignature
	}
	if _, rest, ok := strings.Cut(given, "="); ok && len(rest) > len("==") {
		given = rest
	}
	sum := mac.Sum(nil)
	if !hmac.Equal([]byte(strings.ToLower(given)), []byte(hex.EncodeToString(sum))) &&
		!hmac.Equal([]byte(given), []byte(base64.StdEncoding.EncodeToString(sum))) {
		return value.Value{}, "", errSignature
	}
	return parsed, raw, err
}

// ReadAnswer reads a callback's body as a webhook's is read. With no body, the query is the answer.
func (s *Service) ReadAnswer(req *http.Request, link engine.Link) (value.Value, error) {
	run, err := s.Store.Run(req.Context(), link.Run)
	if err != nil {
		return value.Value{}, err
	}
	answer, _, err := (&bodyReader{engine: s.Engine, owner: run.FileOwner(), limit: s.MaxBody}).read(req, req.Body)
	if err == nil && answer.IsZero() && req.URL.RawQuery != "" {
		if answer, err = parseForm(req.URL.RawQuery); err != nil {
			err = refuse(http.StatusBadRequest, "the query %v", err)
		}
	}
	return answer, err
}
