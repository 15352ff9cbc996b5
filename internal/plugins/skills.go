package plugins

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/emerald-flow/emerald/internal/skills"
)

// libraryLife is how soon an edit to the workspace's or the user's skills shows.
const libraryLife = 2 * time.Second

// shelf keeps the last Library, so that not every run reads every skill.
type shelf struct {
	mu       sync.Mutex
	packaged []skills.Skill
	library  *skills.Library
	read     time.Time
}

func (s *shelf) stock(listed []found) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packaged, s.read = nil, time.Time{}
	for _, f := range listed {
		s.packaged = append(s.packaged, f.Skills...)
	}
}

// Skills returns the skills of the workspace, the user and the packages. Those
// of packages change with Reload alone.
func (h *Host) Skills() *skills.Library {
	s := &h.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.read) < libraryLife {
		return s.library
	}
	userDir := ""
	if h.opts.HomeDir != "" {
		userDir = filepath.Join(h.opts.HomeDir, ".agents", "skills")
	}
	library := skills.Open(h.opts.SkillsDir, userDir, s.packaged)
	for _, problem := range library.Problems() {
		if s.library == nil || !slices.Contains(s.library.Problems(), problem) {
			h.opts.Log.Warn("skill needs attention", "problem", problem)
		}
	}
	s.library, s.read = library, time.Now()
	return library
}
