package web

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

// largestInline is the size above which a response becomes a file.
const largestInline = 16 << 20

var (
	textType = regexp.MustCompile(`^$|^text/|[/+-](json|xml|yaml|ndjson|jsonl|javascript|csv|toml|sql|graphql|jwt|www-form-urlencoded)(-[\d.]+)?$`)
	// ownCharset finds where XML or HTML declares its character set.
	ownCharset = regexp.MustCompile(`(?i)(?:^<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w-]+)`)
)

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// readResponse gives the body as the kind that the config asks for.
func readResponse(call *catalog.Call, response *http.Response, kind string) (value.Value, error) {
	content, err := decompress(response)
	if err != nil {
		return value.Value{}, err
	}
	defer content.Close()
	if kind == "file" {
		return save(call, response, content)
	}
	contentType := response.Header.Get("Content-Type")
	mediaType := mediaTypeOf(contentType)
	limit := int64(largestInline)
	if kind == "auto" && (!textType.MatchString(mediaType) || strings.HasPrefix(mediaType, "image/")) || response.ContentLength > limit {
		limit = 0 // enough to tell whether it is empty
	}
	var start bytes.Buffer
	start.Grow(int(min(max(response.ContentLength, 0), limit)) + bytes.MinRead)
	size, err := start.ReadFrom(io.LimitReader(content, limit+1))
	if err != nil || size == 0 {
		return value.Null, err
	}
	text, isText := "", false
	if size <= limit {
		text, isText = decodeText(start.Bytes(), contentType)
	}
	switch {
	case kind == "auto" && (!isText || strings.ContainsRune(text, 0)):
		return save(call, response, io.MultiReader(&start, content))
	case size > limit:
		return value.Value{}, catalog.Permanent(fmt.Errorf("it is over %d MB, the limit for JSON and text; set responseType to file", largestInline>>20))
	case !isText:
		return value.Value{}, catalog.Permanent(errors.New("it is not text in UTF-8 or a declared character set; set responseType to file"))
	case kind == "text":
		return value.String(text), nil
	}
	return parse(call, text, mediaType, kind == "json")
}

func parse(call *catalog.Call, text, mediaType string, mustBeJSON bool) (value.Value, error) {
	parsed, err := value.Parse([]byte(text))
	switch {
	case err == nil:
		return parsed, nil
	case mustBeJSON:
		return value.Value{}, catalog.Permanent(fmt.Errorf("it is %w", err))
	case !strings.Contains(mediaType, "html") && strings.HasPrefix(strings.TrimSpace(text), "<"):
		if parsed, err = parseXML(text); err == nil {
			return parsed, nil
		}
	}
	if strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml") {
		call.Log(fmt.Sprintf("The response is kept as text, although its type is %s: %v", mediaType, err))
	}
	return value.String(text), nil
}

// decompress undoes what the transport has not: it only handles the gzip that
// it asked for itself.
func decompress(response *http.Response) (io.ReadCloser, error) {
	encoding := strings.ToLower(response.Header.Get("Content-Encoding"))
	if encoding == "" {
		return io.NopCloser(response.Body), nil
	}
	body := bufio.NewReader(response.Body)
	head, err := body.Peek(2)
	if len(head) == 0 && errors.Is(err, io.EOF) {
		return http.NoBody, nil
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		// Some servers leave the zlib header out.
		if len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(body)
		}
		return flate.NewReader(body), nil
	case "br":
		return io.NopCloser(brotli.NewReader(body)), nil
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestInline))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(body), nil // "identity", or a mistake such as "UTF-8"
}

// decodeText reads bytes by their byte order mark, the header's character set,
// their own declaration, or else as UTF-8. It fails rather than replace a byte.
func decodeText(body []byte, contentType string) (string, bool) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	name := parameters["charset"]
	if name == "" && bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		if match := ownCharset.FindSubmatch(body[:min(len(body), 1024)]); match != nil && !bytes.EqualFold(match[1], []byte("utf-16")) {
			name = string(match[1])
		}
	}
	encoding, canonical := charset.Lookup(name)
	rest, marked := bytes.CutPrefix(body, []byte("\uFEFF"))
	if bytes.HasPrefix(body, []byte{0xFF, 0xFE}) || bytes.HasPrefix(body, []byte{0xFE, 0xFF}) {
		encoding = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	} else if marked || encoding == nil || canonical == "utf-8" {
		return string(rest), utf8.Valid(rest)
	}
	text, _, err := transform.Bytes(encoding.NewDecoder(), body)
	return string(text), err == nil && !bytes.ContainsRune(text, utf8.RuneError)
}

func save(call *catalog.Call, response *http.Response, content io.Reader) (value.Value, error) {
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := path.Base("/" + strings.ReplaceAll(cmp.Or(disposition["filename"], response.Request.URL.Path), `\`, "/"))
	// The end of a secret URL would not be masked on its own.
	partOfSecret := slices.ContainsFunc(call.Secrets(), func(secret string) bool { return strings.Contains(secret, name) })
	if partOfSecret || strings.Trim(name, "./") == "" {
		name = "download"
	}
	file, err := call.Files().Save(name, cmp.Or(response.Header.Get("Content-Type"), "application/octet-stream"), content)
	return file.Value(), err
}

func headersValue(header http.Header) value.Value {
	members := make([]value.Member, 0, len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		member := value.Member{Name: name, Value: value.String(header.Get(name))}
		if len(header[name]) > 1 {
			member.Value = value.Strings(header[name])
		}
		members = append(members, member)
	}
	return value.Object(members...)
}
