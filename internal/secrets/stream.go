package secrets

import (
	"errors"
	"io"
)

// Stream masks what is read from content, also where a secret spans two reads.
func (m *Masker) Stream(content io.ReadCloser) io.ReadCloser {
	if m == nil || len(m.forms) == 0 {
		return content
	}
	return &maskedStream{ReadCloser: content, masker: m}
}

// maskedStream holds back as much as the longest escaped form could need.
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
	const blockSize, longestEscape = 256 << 10, 16
	margin := longestEscape * s.masker.longest
	block := make([]byte, max(blockSize, 2*margin))
	n, err := io.ReadFull(s.ReadCloser, block)
	text := s.held + string(block[:n])
	spans, cut := s.masker.spans(text), len(text)
	if s.err = err; errors.Is(err, io.ErrUnexpectedEOF) {
		s.err = io.EOF
	} else if err == nil {
		cut -= margin
	}
	// A match that begins before the cut is whole, so the cut moves past it.
	kept := 0
	for kept < len(spans) && spans[kept][0] < cut {
		cut = max(cut, spans[kept][1])
		kept++
	}
	s.ready, s.held = redact(text[:cut], spans[:kept]), text[cut:]
}
