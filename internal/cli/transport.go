package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/emerald-flow/emerald/internal/value"
)

// inProcess answers a command's requests itself, where no server is running.
type inProcess struct{ handler http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	p.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

// answered is a response that has been read whole.
type answered struct {
	status     int
	statusText string
	text       []byte
}

// exchange sends JSON to a path below /api/v1. The server is named in the error if it cannot be reached.
func exchange[B any](p pluginsAPI, server, method, path string, header http.Header, body B) (answered, error) {
	encoded, err := value.Of(body)
	if err != nil {
		return answered{}, err
	}
	request, err := http.NewRequestWithContext(p.cmd.Context(), method, p.URL+"/api/v1"+path, strings.NewReader(encoded.JSON()))
	if err != nil {
		return answered{}, err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := p.send(request)
	if err != nil {
		return answered{}, fmt.Errorf("reach %s: %w", server, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answered{response.StatusCode, response.Status, text}, err
}
