package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// noMock fills the address in the pipelines that these workloads never call.
const noMock = "127.0.0.1:1"

// compareLoops runs one loop on a fresh server, for each size.
func compareLoops(dir string) error {
	sizes := [2]int{10_000, 100_000}
	var times [2][]time.Duration
	var growth [2][]float64
	for pass := range *passes {
		for i, size := range sizes {
			server, err := startEmerald(filepath.Join(dir, fmt.Sprint("loop", size, "-", pass)), noMock)
			if err != nil {
				return err
			}
			items := make([]string, size)
			for n := range items {
				items[n] = fmt.Sprintf(`{"n":%d}`, n+1)
			}
			before := server.memory("VmRSS")
			m, err := load{"loop", `{"items":[` + strings.Join(items, ",") + `]}`, 1, http.StatusOK, strconv.Itoa(size * (size + 1))}.run(server.address, time.Minute, 1)
			times[i], growth[i] = append(times[i], m.p50), append(growth[i], server.memory("VmHWM")-before)
			if server.stop(); err != nil {
				return err
			}
		}
	}
	small, large := ms(median(times[0])), ms(median(times[1]))
	report("loop time", "10,000 items %.0f ms  100,000 items %.0f ms  ratio %.1f", small, large, large/small)
	small, large = median(growth[0]), median(growth[1])
	report("loop memory growth", "10,000 items %.0f MB  100,000 items %.0f MB  ratio %.1f", small, large, large/small)
	return nil
}

// compareWaiting measures a server before and after 100,000 runs have begun to wait.
func compareWaiting(dir string) error {
	const runs = 100_000
	dir = filepath.Join(dir, "waiting")
	restart := func() (startUp time.Duration, memory float64, err error) {
		var startUps []time.Duration
		for range *passes {
			server, err := startEmerald(dir, noMock)
			if err != nil {
				return 0, 0, err
			}
			startUps, memory = append(startUps, server.startUp), server.memory("VmRSS")
			server.stop()
		}
		return median(startUps), memory, nil
	}
	emptyStart, emptyMemory, err := restart()
	if err != nil {
		return err
	}
	server, err := startEmerald(dir, noMock)
	if err != nil {
		return err
	}
	// The same load on runs that end tells what serving costs from what waiting does.
	_, err = load{"hook3", order, 32, http.StatusOK, ""}.run(server.address, 5*time.Minute, runs)
	served := server.memory("VmRSS")
	if err == nil {
		_, err = load{"waiting", order, 32, http.StatusAccepted, ""}.run(server.address, 5*time.Minute, runs)
	}
	waiting := server.memory("VmRSS")
	if server.stop(); err != nil {
		return err
	}
	fullStart, fullMemory, err := restart()
	report("100,000 waiting, serving", "%.0f MB after as many finished runs, then %.0f MB", served, waiting)
	report("100,000 waiting, restarted", "%.0f MB and %.0f ms to the first answer; with none, %.0f MB and %.0f ms", fullMemory, ms(fullStart), emptyMemory, ms(emptyStart))
	return err
}
