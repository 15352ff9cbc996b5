package templating

import (
	"bytes"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/emerald-flow/emerald/internal/value"
)

var (
	hostText     = regexp.MustCompile(`^[\pL\pM\d_.:\[\]-]*$`)
	finishedHost = regexp.MustCompile(`(\.\pL+|\.\d+|:\d+|\]|localhost)$`)
	dotSegment   = regexp.MustCompile(`(?i)(^|/)(\.|%2e){1,2}(/|$)`)

	errClimbs = errors.New(`a value cannot make "." or ".." a part of the path`)
)

// percentEncode suits every part of a URL: a space as + would not.
func percentEncode(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}

// authority is the start of a URL without its scheme.
func authority(address string) string {
	if scheme, rest, ok := strings.Cut(address, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		return rest
	}
	return address
}

// escapeURL reports whether data has a say in the host.
func (t *text) escapeURL() (hostFromData bool) {
	t.literals[0] = strings.TrimLeftFunc(t.literals[0], unicode.IsSpace)
	t.literals[len(t.holes)] = strings.TrimRightFunc(t.literals[len(t.holes)], unicode.IsSpace)

	// In the outline each hole is one NUL, which no URL has.
	var outline strings.Builder
	for _, literal := range t.literals {
		outline.WriteString(strings.ReplaceAll(literal, "\x00", " ") + "\x00")
	}
	all := strings.TrimSuffix(outline.String(), "\x00")
	rest := authority(all)
	inScheme := strings.Count(all[:len(all)-len(rest)], "\x00")
	ends := "/?#"
	if rest == all {
		ends += "&=" // a leading template may have brought a query
	}
	if end := strings.IndexAny(rest, ends); end >= 0 {
		rest = rest[:end]
	}
	inOrigin := inScheme + strings.Count(rest, "\x00")
	inUser := inScheme + strings.Count(rest[:strings.LastIndexByte(rest, '@')+1], "\x00")

	// Holes that follow a finished host are its path, though no slash says so.
	afterHost := inOrigin
	if host := strings.TrimRight(rest, "\x00"); finishedHost.MatchString(host) {
		afterHost -= len(rest) - len(host)
	}

	leading := true
	for i := range t.holes {
		h := &t.holes[i]
		leading = leading && t.literals[i] == ""
		choosesHost := i < inOrigin
		switch {
		case h.raw || leading && i == 0:
			h.escape = plain
		case i >= inScheme && i < inUser:
			h.escape, choosesHost = func(_ []byte, v value.Value) (string, error) { return percentEncode(v.Text()), nil }, false
		case choosesHost && (leading || i >= afterHost):
			choosesHost = !h.data
			h.escape = urlEscaper(choosesHost, true)
		default:
			h.escape = urlEscaper(choosesHost, false)
		}
		hostFromData = hostFromData || choosesHost && h.data
	}
	t.finish = t.checkSegments
	return hostFromData
}

// urlEscaper looks at what is already written, since a leading template may
// end in the host, the path or the query.
func urlEscaper(mayBeHost, mayBePath bool) escaper {
	return func(written []byte, v value.Value) (string, error) {
		before, text := authority(string(written)), v.Text()
		switch {
		case strings.ContainsAny(before, "?#"):
			return percentEncode(text), nil
		case !mayBeHost && (before == "" || len(before) == len(written) && strings.HasSuffix(before, ":/")):
			return "", errors.New("the URL has no host before this value")
		case mayBePath && strings.HasPrefix(text, "/") && !strings.HasSuffix(before, "/"):
			if path, _, _ := strings.Cut(text, "?"); dotSegment.MatchString(path) {
				return "", errClimbs
			}
			return text, nil
		case strings.Contains(before, "/") || text == "":
			return url.PathEscape(text), nil
		case !mayBeHost:
			return "", errors.New("the value comes right after the URL's host, so it must start with /")
		case !hostText.MatchString(text):
			return "", errors.New("the value is in the URL's host, so it may only hold a name or a port")
		}
		return text, nil
	}
}

// checkSegments refuses an empty segment, which would name a whole collection, and
// dots that values make, alone or with their neighbours.
// Escaping them would not do, as servers decode %2E before they resolve a path.
func (t *text) checkSegments(joined []byte, starts []int) (value.Value, error) {
	path := joined
	if end := bytes.IndexAny(path, "?#"); end >= 0 {
		path = path[:end]
	}
	for i, start := range starts {
		if t.holes[i].raw || start == 0 || start > len(path) {
			continue
		}
		segment := path[bytes.LastIndexByte(path[:start], '/')+1:]
		if end := slices.Index(segment, '/'); end >= 0 {
			segment = segment[:end]
		}
		if len(segment) == 0 && path[start-1] == '/' {
			return value.Value{}, t.holes[i].blame(errors.New("the value is empty, which would leave a part of the path out"))
		}
		if len(segment) <= len("%2e%2e") && dotSegment.Match(segment) {
			return value.Value{}, t.holes[i].blame(errClimbs)
		}
	}
	return value.String(string(joined)), nil
}
