package trigger

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/engine"
	"github.com/emerald-flow/emerald/internal/journal"
	"github.com/emerald-flow/emerald/internal/store"
	"github.com/emerald-flow/emerald/internal/value"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	maxFiles = 1000
	formType = "application/x-www-form-urlencoded"
)

// bodyReader turns a request's body into data, streaming whatever is not text to files.
type bodyReader struct {
	engine *engine.Engine
	owner  journal.RunID
	limit  int64 // what may still be held in memory
	files  int
	stored int64
	saved  bool
}

// read returns the body as data, absent if there is none, and as the text that was sent, if it is text.
func (b *bodyReader) read(req *http.Request, content io.Reader) (body value.Value, raw string, err error) {
	if req.ContentLength == 0 {
		return value.Value{}, "", nil
	}
	switch encoding := strings.ToLower(req.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		if content, err = gzip.NewReader(content); err != nil {
			return body, "", refuse(http.StatusBadRequest, "the body is not gzip: %v", err)
		}
	default:
		return body, "", refuse(http.StatusUnsupportedMediaType, "the Content-Encoding %q is not supported; use gzip or none", encoding)
	}
	mediaType, params := req.Header.Get("Content-Type"), map[string]string(nil)
	if mediaType != "application/json" {
		mediaType, params, _ = mime.ParseMediaType(mediaType) // a broken type counts as none
	}
	isJSON := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	switch {
	case mediaType == "multipart/form-data":
		body, err = b.multipart(multipart.NewReader(content, params["boundary"]))
		return body, "", err
	case !isJSON && !isText(mediaType):
		body, err = b.save("body", mediaType, content)
		return body, "", err
	}
	sent, err := b.hold(content, req.ContentLength)
	if err != nil || len(sent) == 0 {
		return body, "", err
	}
	text, err := toUTF8(sent, params["charset"])
	if err != nil {
		return body, "", err
	}
	body, err = value.Parse(text)
	switch {
	case err == nil:
	case isJSON:
		return body, "", refuse(http.StatusBadRequest, "the body is %v", err)
	case !utf8.Valid(text):
		body, err = b.save("body", cmp.Or(mediaType, "application/octet-stream"), bytes.NewReader(sent))
		return body, "", err
	case mediaType == formType:
		if body, err = parseForm(string(text)); err != nil {
			return body, "", refuse(http.StatusBadRequest, "the form %v", err)
		}
	default:
		body = value.String(string(bytes.TrimSpace(text)))
	}
	return body, string(text), nil
}

func isText(mediaType string) bool {
	return mediaType == "" || mediaType == formType || strings.HasPrefix(mediaType, "text/") ||
		strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml") || strings.HasSuffix(mediaType, "ndjson")
}

func toUTF8(sent []byte, charset string) ([]byte, error) {
	if charset == "" || strings.EqualFold(charset, "utf-8") {
		return sent, nil
	}
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return nil, refuse(http.StatusUnsupportedMediaType, "the charset %q is unknown", charset)
	}
	return encoding.NewDecoder().Bytes(sent)
}

// hold reads into memory, within what is left of the limit.
func (b *bodyReader) hold(content io.Reader, announced int64) ([]byte, error) {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over this server's limit (EMERALD_MAX_BODY_MB); send large data as a file")
	}
	if announced > b.limit {
		return nil, tooLarge()
	}
	const trusted = 4 << 20 // a caller may announce more than it sends
	held := bytes.NewBuffer(make([]byte, 0, min(max(announced, 0), trusted)+bytes.MinRead))
	if _, err := held.ReadFrom(io.LimitReader(content, b.limit+1)); err != nil {
		return nil, refuse(http.StatusBadRequest, "the body could not be read: %v", err)
	}
	if int64(held.Len()) > b.limit {
		return nil, tooLarge()
	}
	return held.Bytes(), nil
}

// save stores a file. All of one request's files share the limit on a file's size.
func (b *bodyReader) save(name, mediaType string, content io.Reader) (value.Value, error) {
	if b.files++; b.files > maxFiles {
		return value.Value{}, refuse(http.StatusRequestEntityTooLarge, "the request holds more than %d files", maxFiles)
	}
	files, source := b.engine.Files(b.owner), &sourceReader{Reader: content}
	files.MaxSize -= b.stored
	b.saved = true
	file, err := files.Save(name, mediaType, source)
	b.stored += file.Size
	switch {
	case errors.Is(err, store.ErrFileTooLarge):
		return value.Value{}, refuse(http.StatusRequestEntityTooLarge, "the upload is over this server's limit (EMERALD_MAX_FILE_MB)")
	case source.err != nil:
		return value.Value{}, refuse(http.StatusBadRequest, "the upload could not be read: %v", source.err)
	case err != nil:
		return value.Value{}, fmt.Errorf("%w: %w", engine.ErrNotStored, err)
	}
	return file.Value(), nil
}

// sourceReader tells the caller's failure from the disk's.
type sourceReader struct {
	io.Reader
	err error
}

func (r *sourceReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

func (b *bodyReader) multipart(parts *multipart.Reader) (value.Value, error) {
	var form fields
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return form.value(), nil
		} else if err != nil {
			return value.Value{}, refuse(http.StatusBadRequest, "the multipart body could not be read: %v", err)
		}
		v, err := b.part(part)
		if err != nil {
			return value.Value{}, err
		}
		if err := form.add(part.FormName(), v); err != nil {
			return value.Value{}, refuse(http.StatusRequestEntityTooLarge, "the form cannot be read: %v", err)
		}
	}
}

func (b *bodyReader) part(part *multipart.Part) (value.Value, error) {
	mediaType := cmp.Or(part.Header.Get("Content-Type"), "application/octet-stream")
	if part.FileName() != "" {
		return b.save(part.FileName(), mediaType, part)
	}
	text, err := b.hold(part, 0)
	if b.limit -= int64(len(text)); err != nil {
		return value.Value{}, err
	}
	if !utf8.Valid(text) {
		return b.save(part.FormName(), mediaType, bytes.NewReader(text))
	}
	return value.String(string(text)), nil
}
