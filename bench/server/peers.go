package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

func compareWithNodeRed(dir string, wanted func(string) bool) error {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pause, _ := strconv.Atoi(r.FormValue("ms"))
		i, _ := strconv.Atoi(r.FormValue("i"))
		time.Sleep(time.Duration(pause) * time.Millisecond)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"i":%d}`, i)
	}))
	defer mock.Close()
	for _, w := range workloads() {
		if wanted(w.name) {
			if err := compare(filepath.Join(dir, w.name), mock.Listener.Addr().String(), w); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare gives a workload fresh servers, so that peak memory is its own.
func compare(dir, mock string, w workload) error {
	ours, err := startEmerald(filepath.Join(dir, "emerald"), mock)
	if err != nil {
		return err
	}
	defer ours.stop()
	theirs, err := startNodeRed(filepath.Join(dir, "nodered"), mock)
	if err != nil {
		return err
	}
	defer theirs.stop()

	var rates [2][]float64
	var p50s, p99s [2][]time.Duration
	answered := 0
	for pass := range 1 + *passes {
		for i, server := range []*process{ours, theirs} {
			m, err := w.run(server.address, *length, maxRequests)
			if err != nil {
				return err
			}
			if server == ours {
				answered += m.requests
			}
			if pass > 0 { // the first warms up
				rates[i], p50s[i], p99s[i] = append(rates[i], m.rate), append(p50s[i], m.p50), append(p99s[i], m.p99)
			}
		}
	}
	recorded, err := ours.recorded(w.path)
	if err != nil || recorded < answered {
		return fmt.Errorf("%s: %d runs were answered and %d recorded: %w", w.name, answered, recorded, err)
	}
	line := func(what, unit string, a, b float64) {
		report(fmt.Sprintf("%s x%d %s", w.path, w.connections, what), "Emerald %9.2f  Node-RED %9.2f %-6s ratio %.2f", a, b, unit, a/b)
	}
	line("rate", "runs/s", median(rates[0]), median(rates[1]))
	line("p50", "ms", ms(median(p50s[0])), ms(median(p50s[1])))
	line("p99", "ms", ms(median(p99s[0])), ms(median(p99s[1])))
	line("peak memory", "MB", ours.memory("VmHWM"), theirs.memory("VmHWM"))
	ours.stop()
	database, err := os.Stat(filepath.Join(ours.dataDir, "emerald.db"))
	if err == nil {
		report(fmt.Sprintf("%s x%d history", w.path, w.connections), "%d runs stored, %d bytes each", recorded, int(database.Size())/recorded)
	}
	return err
}
