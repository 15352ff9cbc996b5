package api

import (
	"bytes"
	"crypto/rand"
	"errors"
	"html"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/emerald-flow/emerald/internal/auth"
	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"
)

const (
	assetsDir = "assets/"
	policy    = "default-src 'self'; script-src 'self'; style-src 'self' 'nonce-__CSP_NONCE__'; style-src-attr 'unsafe-inline'; " +
		"img-src 'self' data: blob:; object-src 'none'; frame-ancestors 'none'; base-uri 'self'"
)

// editor serves the editor's files, and its page at every other address.
func (s *server) editor() echo.HandlerFunc {
	var compressed sync.Map // a file's name to its gzip form
	return func(c echo.Context) error {
		name, header := strings.TrimPrefix(c.Request().URL.Path, "/"), c.Response().Header()
		header["X-Content-Type-Options"] = noSniff
		content, err := fs.ReadFile(s.Editor, name)
		switch isAsset := strings.HasPrefix(name, assetsDir); {
		case err != nil && isAsset:
			return echo.ErrNotFound
		case err != nil || name == "index.html":
			return s.editorPage(c)
		case isAsset: // its name holds its hash
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		header.Set("Vary", "Accept-Encoding")
		if strings.Contains(c.Request().Header.Get("Accept-Encoding"), "gzip") && path.Ext(name) != ".woff2" {
			once, _ := compressed.LoadOrStore(name, sync.OnceValues(func() ([]byte, error) { return gzipped(content) }))
			if content, err = once.(func() ([]byte, error))(); err != nil {
				return err
			}
			header.Set("Content-Encoding", "gzip")
		}
		return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(name)), content)
	}
}

func gzipped(content []byte) ([]byte, error) {
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(content)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func (s *server) editorPage(c echo.Context) error {
	page, err := fs.ReadFile(s.Editor, "index.html")
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("__CSP_NONCE__", rand.Text(), `<base href="/"`, `<base href="`+html.EscapeString(s.PublicURL.Path)+`/"`)
	header := c.Response().Header()
	header.Set("Content-Security-Policy", fill.Replace(policy))
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	if session := s.Auth.SessionFor(auth.Bearer(c.Request().Header)); session != "" {
		header.Set("Set-Cookie", s.cookie(session))
	}
	return c.HTML(http.StatusOK, fill.Replace(string(page)))
}
