package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/secrets"
	"github.com/emerald-flow/emerald/internal/value"
)

var statusPattern = regexp.MustCompile(`^([1-5])xx$|^([1-5]\d\d)(?:-([1-5]\d\d))?$`)

func statusRange(written string) (low, high int, err error) {
	if match := statusPattern.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(written, " ", ""))); match != nil {
		low, _ = strconv.Atoi(cmp.Or(match[2], match[1]+"00"))
		high, _ = strconv.Atoi(cmp.Or(match[3], match[2], match[1]+"99"))
	}
	if low == 0 || low > high {
		err = fmt.Errorf("%s is not a status such as 404, 4xx or 500-504", value.String(written))
	}
	return low, high, err
}

func acceptedStatuses(written []string) (func(status int) bool, error) {
	var ranges [][2]int
	for _, entry := range written {
		low, high, err := statusRange(entry)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, [2]int{low, high})
	}
	return func(status int) bool {
		return status < http.StatusBadRequest || slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= status && status <= r[1] })
	}, nil
}

// passing lists the client errors that another attempt may not meet.
var passing = []int{http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests}

func statusFailure(call *catalog.Call, response *http.Response) error {
	status := response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", status, http.StatusText(status)))
	if start := excerpt(response, secrets.NewMasker(call.Secrets())); start != "" {
		message += ": " + start
	}
	return &catalog.Failure{
		Err:        errors.New(message),
		Permanent:  status < http.StatusInternalServerError && !slices.Contains(passing, status),
		RetryAfter: retryAfter(response.Header.Get("Retry-After"), call.Now()),
	}
}

// excerpt is the start of a body. It masks before it cuts, since half a secret,
// in whatever encoding, could not be found afterwards.
func excerpt(response *http.Response, masker *secrets.Masker) string {
	const shown, read = 1000, 256 << 10
	content, err := decompress(response)
	if err != nil {
		return ""
	}
	defer content.Close()
	start, err := io.ReadAll(io.LimitReader(content, read))
	if err != nil {
		return ""
	}
	text, ok := decodeText(start, response.Header.Get("Content-Type"))
	if !ok {
		text = strings.ToValidUTF8(string(start), "\uFFFD")
	}
	text = strings.TrimSpace(masker.Text(text))
	if strings.ContainsRune(text, 0) || len(start) == read && len(text) < read/2 {
		return "" // binary, or masking has drawn the cut end near
	}
	if len(text) > shown {
		text = strings.ToValidUTF8(text[:shown], "") + "…"
	}
	return text
}

func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}
