package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

const token = "the-admin-token-of-the-benchmark"

var (
	//go:embed nodered/flows.json
	nodeRedFlows []byte
	//go:embed nodered/settings.js
	nodeRedSettings []byte
)

// process is a server that is being measured.
type process struct {
	cmd     *exec.Cmd
	address string
	dataDir string
	startUp time.Duration
}

// launch starts a server and waits until a request to the path gets the status.
func launch(command func(port string) *exec.Cmd, path string, status int) (*process, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &process{address: free.Addr().String(), cmd: command(strconv.Itoa(free.Addr().(*net.TCPAddr).Port))}
	var log bytes.Buffer
	p.cmd.Stdout, p.cmd.Stderr = &log, &log
	began := time.Now()
	if err := errors.Join(free.Close(), p.cmd.Start()); err != nil {
		return nil, err
	}
	for time.Since(began) < time.Minute {
		if response, err := http.Post("http://"+p.address+path, "application/json", bytes.NewReader([]byte(order))); err == nil {
			if response.Body.Close(); response.StatusCode == status {
				p.startUp = time.Since(began)
				return p, nil
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
	p.stop()
	return nil, fmt.Errorf("%s did not start:\n%s", p.cmd.Path, &log)
}

func startEmerald(dir, mock string) (*process, error) {
	pipelines, data := filepath.Join(dir, "pipelines"), filepath.Join(dir, "data")
	err := os.MkdirAll(pipelines, 0o755)
	for id, text := range emeraldPipelines(mock) {
		err = errors.Join(err, os.WriteFile(filepath.Join(pipelines, id+".yaml"), []byte(text), 0o644))
	}
	if err != nil {
		return nil, err
	}
	p, err := launch(func(port string) *exec.Cmd {
		cmd := exec.Command(*emeraldPath, "server", "--port", port, "--pipelines", pipelines)
		cmd.Env = []string{"HOME=" + dir, "EMERALD_DATA_DIR=" + data, "EMERALD_PLUGINS_DIR=" + filepath.Join(dir, "none"), "EMERALD_ADMIN_TOKEN=" + token}
		return cmd
	}, "/webhook/hook3", http.StatusOK)
	if err == nil {
		p.dataDir = data
	}
	return p, err
}

func startNodeRed(dir, mock string) (*process, error) {
	dir, err := filepath.Abs(dir)
	flows := bytes.ReplaceAll(nodeRedFlows, []byte("127.0.0.1:18290"), []byte(mock))
	err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "flows.json"), flows, 0o644),
		os.WriteFile(filepath.Join(dir, "settings.js"), nodeRedSettings, 0o644))
	if err != nil {
		return nil, err
	}
	return launch(func(port string) *exec.Cmd {
		cmd := exec.Command(*nodePath, *nodeRedPath, "--no-telemetry", "--userDir", dir, "--settings", filepath.Join(dir, "settings.js"))
		cmd.Env = append(os.Environ(), "NODE_ENV=production", "PORT="+port)
		return cmd
	}, "/webhook/hook3", http.StatusOK)
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	_ = p.cmd.Wait()
}

// memory reads VmRSS, or the peak VmHWM, in MB.
func (p *process) memory(field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kilobytes / 1024
}

// recorded asks Emerald how many runs of a pipeline have completed.
func (p *process) recorded(pipeline string) (total int, err error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+p.address+"/api/v1/stats?pipeline="+pipeline, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var stats struct{ Items []struct{ Completed int } }
	err = json.NewDecoder(response.Body).Decode(&stats)
	for _, hour := range stats.Items {
		total += hour.Completed
	}
	return total, err
}
