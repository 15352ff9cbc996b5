package engine

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
)

// Link names a step that waits, or will wait, for a callback or an approval.
// Its token is signed and not stored: the run's state says whether it still works.
type Link struct {
	Run     journal.RunID
	StepKey string
}

const signatureSize = 16

func (e *Engine) sign(payload string) []byte { return e.Key.Sign("link " + payload)[:signatureSize] }

// URL returns the address at which the link is answered.
func (e *Engine) URL(link Link) string {
	payload := link.Run.String() + "/" + link.StepKey
	return e.LinkURL(base64.RawURLEncoding.EncodeToString(append(e.sign(payload), payload...)))
}

// ParseLink reads the token of a URL, and gives store.ErrNotFound for any that this server did not make.
func (e *Engine) ParseLink(token string) (Link, error) {
	data, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(data) < signatureSize || !hmac.Equal(data[:signatureSize], e.sign(string(data[signatureSize:]))) {
		return Link{}, store.ErrNotFound
	}
	run, key, _ := strings.Cut(string(data[signatureSize:]), "/")
	id, _ := journal.ParseRunID(run)
	return Link{id, key}, nil
}

// Question is what an open link asks for.
type Question struct {
	Reason                   catalog.WaitReason
	Pipeline, Title, Message string
}

// Question describes a link and changes nothing. It is ErrOver if the link no longer works.
func (e *Engine) Question(ctx context.Context, link Link) (Question, error) {
	found := make(chan Question, 1)
	err := e.withOpenLink(ctx, link, func(r *run, s *step) {
		q := Question{Reason: s.task.Awaits(), Pipeline: r.plan.Document.Name, Title: cmp.Or(s.task.Label, s.task.ID)}
		if s.phase == suspended && s.Reason.Answerable() {
			q.Reason = s.Reason
			q.Title, q.Message = cmp.Or(s.question.At(0).Text(), q.Title), s.question.At(1).Text()
		}
		found <- q
	})
	if err != nil {
		return Question{}, err
	}
	return <-found, nil
}

// Answer ends a link's wait, or is kept until it begins. Only the first answer
// counts; later ones get ErrOver.
func (e *Engine) Answer(ctx context.Context, link Link, answer value.Value) error {
	return e.withOpenLink(ctx, link, func(r *run, s *step) {
		r.record(nil, &journal.Event{Kind: journal.Answered, Key: link.StepKey, Value: cmp.Or(answer, value.Null)})
		if s.phase == suspended {
			r.settleApproval(s.ID)
			r.woken = append(r.woken, s)
		}
	})
}

func (e *Engine) withOpenLink(ctx context.Context, link Link, use func(*run, *step)) error {
	err := e.ask(ctx, link.Run, func(r *run) error {
		if r.isOver() || !r.answers[link.StepKey].IsZero() {
			return ErrOver
		}
		s := r.stepAt(link.StepKey)
		if s == nil || s.phase == ended || r.halted(s.scope) || s.phase == suspended && s.Reason.Answerable() && r.isPast(s.timer()) {
			return ErrOver
		}
		use(r, s)
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return ErrOver // the link is ours, so its run has ended and been pruned
	} else if !errors.Is(err, ErrOver) {
		return err
	}
	// A resumed run does not send its link again, so one that was never used leads there.
	successor, err := e.Store.Successor(ctx, link.Run)
	if errors.Is(err, store.ErrNotFound) {
		return ErrOver
	}
	_, history, historyErr := e.History(ctx, link.Run)
	if err = cmp.Or(err, historyErr); err != nil {
		return err
	} else if !history.Answers[link.StepKey].IsZero() {
		return ErrOver
	}
	return e.withOpenLink(ctx, Link{successor, link.StepKey}, use)
}

// stepAt follows a key such as "loop[3]/ask" through the open passes.
func (r *run) stepAt(key string) *step {
	sc := r.root
	for part := range strings.SplitSeq(key, "/") {
		escaped, pass, inLoop := strings.Cut(part, "[")
		id, _ := url.PathUnescape(escaped)
		s := sc.find(r.task(sc, id))
		if s == nil || !inLoop {
			return s
		}
		index, _ := strconv.Atoi(strings.TrimSuffix(pass, "]"))
		if s.phase != looping || s.loop.passes[index] == nil {
			return nil
		}
		sc = s.loop.passes[index]
	}
	return nil
}
