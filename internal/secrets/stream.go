package secrets

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// Stream masks what is read from content, also where a secret spans two reads.
func (m *Masker) Stream(content io.ReadCloser) io.ReadCloser {
	if m == nil || len(m.forms) == 0 {
		return content
	}
	return &maskedStream{ReadCloser: content, masker: m}
}

type maskedStream struct {
	io.ReadCloser
	masker      *Masker
	held, ready string
	err         error
}

func (s *maskedStream) Read(p []byte) (int, error) {
	for s.ready == "" && s.err == nil {
		s.fill()
	}
	n := copy(p, s.ready)
	if s.ready = s.ready[n:]; n > 0 {
		return n, nil
	}
	return 0, s.err
}

func (s *maskedStream) fill() {
	const blockSize = 256 << 10
	block := make([]byte, max(blockSize, 2*s.masker.margin()))
	n, err := io.ReadFull(s.ReadCloser, block)
	if s.err = err; errors.Is(err, io.ErrUnexpectedEOF) {
		s.err = io.EOF
	}
	s.ready, s.held = s.masker.Split(s.held+string(block[:n]), err != nil)
}

// margin is as much text as the longest escaped form could take up.
func (m *Masker) margin() int {
	const longestEscape = 16
	return longestEscape * m.longest
}

// Split masks the part of a stream's text that is safe to send, and returns the
// rest to be given again with what follows. If last is set, nothing follows.
func (m *Masker) Split(text string, last bool) (masked, held string) {
	if m == nil {
		return text, ""
	}
	cut := len(text)
	if !last {
		if cut = max(0, cut-m.margin()); !m.spaced {
			cut = max(cut, strings.LastIndexAny(text, whitespace)+1)
		}
		for cut > 0 && cut < len(text) && !utf8.RuneStart(text[cut]) {
			cut--
		}
	}
	// A match that begins before the cut is whole, so the cut moves past it.
	spans, kept := m.spans(text), 0
	for kept < len(spans) && spans[kept][0] < cut {
		cut = max(cut, spans[kept][1])
		kept++
	}
	return redact(text[:cut], spans[:kept]), text[cut:]
}

const whitespace = " \t\r\n"
