package driver

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"
)

const (
	// settleTime is how long output waits for the rest of a secret that may
	// span several lines or writes.
	settleTime = 50 * time.Millisecond
	// Past maxPending, all but the last lookahead bytes are logged at once, and
	// a longer line goes in pieces.
	maxPending = 1 << 20
	lookahead  = 64 << 10

	tailSize     = 4 << 10
	maxErrorSize = 16 << 10
)

// Log takes what one instance prints. Secrets are masked before any text is
// cut, whether into lines or to a length, so that no part of one gets through.
type Log struct {
	logger *slog.Logger
	mask   func(string) string

	mu    sync.Mutex
	tail  string // the end of stderr
	cause string // the line with which Go began a crash report
}

// NewLog returns a Log that writes to logger.
func NewLog(logger *slog.Logger, mask func(string) string) *Log {
	return &Log{logger: logger, mask: mask}
}

// Stdout returns a writer for one source of standard output.
func (l *Log) Stdout() *Stream { return &Stream{log: l, name: "stdout"} }

// Stderr returns a writer for one source of standard error.
func (l *Log) Stderr() *Stream { return &Stream{log: l, name: "stderr"} }

// Print logs a line at one of the levels debug, info, warn and error.
func (l *Log) Print(level, text string) {
	var known slog.Level
	_ = known.UnmarshalText([]byte(level)) // any other is info
	l.logger.Log(context.Background(), known, l.Clip(text))
}

// Mask hides the secrets in a text that is about to be cut.
func (l *Log) Mask(text string) string { return l.mask(text) }

// Clip makes a plugin's text fit to stand in an error. The secrets in it may
// be another run's, which this run's masking would not know.
func (l *Log) Clip(text string) string {
	text = l.mask(text)
	if len(text) > maxErrorSize {
		text = text[:maxErrorSize] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// Tail returns the end of stderr, as far as its streams have been flushed.
func (l *Log) Tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := l.tail
	if !strings.Contains(tail, l.cause) {
		tail = l.cause + "\n…" + tail
	}
	return strings.ToValidUTF8(strings.TrimSpace(tail), "")
}

func (l *Log) line(stream, text string) {
	// go-plugin talks about itself in lines that begin so.
	if strings.HasPrefix(text, `{"@level":"debug"`) || strings.HasPrefix(text, `{"@level":"trace"`) {
		l.logger.Debug(text, "stream", stream)
		return
	}
	l.logger.LogAttrs(context.Background(), slog.LevelInfo, text, slog.String("stream", stream))
	if stream != "stderr" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.HasPrefix(text, "panic: ") || strings.HasPrefix(text, "fatal error: ") {
		l.cause = strings.Clone(text[:min(len(text), tailSize/4)])
	}
	l.tail = last(l.tail+last(text, tailSize)+"\n", tailSize)
}

func last(text string, n int) string { return text[max(0, len(text)-n):] }

// Stream cuts one source of output into lines.
type Stream struct {
	log  *Log
	name string

	mu      sync.Mutex
	pending []byte
	fresh   int // how much of pending came since the last tick
	ticking bool
}

func (s *Stream) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, text...)
	s.fresh += len(text)
	if len(s.pending) > maxPending {
		s.emit(lookahead, false)
	}
	if len(s.pending) > maxPending {
		s.emit(lookahead, true)
	}
	if !s.ticking {
		s.ticking = true
		time.AfterFunc(settleTime, s.tick)
	}
	return len(text), nil
}

// Flush logs all that is pending, an unfinished line too.
func (s *Stream) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(0, true)
}

func (s *Stream) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(s.fresh, false)
	if s.ticking = s.fresh > 0; s.ticking {
		time.AfterFunc(settleTime, s.tick)
	}
	s.fresh = 0
}

// emit logs what is pending but for its last keep bytes, which may hold the
// start of a secret. It stops at the end of a line, unless midLine is set.
func (s *Stream) emit(keep int, midLine bool) {
	if len(s.pending) <= keep || !midLine && bytes.IndexByte(s.pending, '\n') < 0 {
		return
	}
	text := s.log.mask(string(s.pending))
	end := max(0, len(text)-keep)
	if !midLine {
		end = strings.LastIndexByte(text[:end], '\n') + 1
	}
	s.pending = []byte(text[end:])
	for line := range strings.Lines(text[:end]) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			s.log.line(s.name, line)
		}
	}
}
