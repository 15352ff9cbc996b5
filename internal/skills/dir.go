// Package skills reads Agent Skills: folders with a SKILL.md, which an agent
// knows by name and loads on demand.
package skills

import (
	"os"
	"path/filepath"
)

// FindDir returns the workspace's skills folder: the configured one, else the
// nearest .agents/skills from the working directory upwards, else where that
// would be in the working directory.
func FindDir(configured, workingDir string) string {
	return FindAgentsDir("skills", configured, workingDir)
}

// FindAgentsDir is FindDir for any folder under .agents.
func FindAgentsDir(name, configured, workingDir string) string {
	if filepath.IsAbs(configured) {
		return filepath.Clean(configured)
	}
	if configured != "" {
		return filepath.Join(workingDir, configured)
	}
	for dir := workingDir; ; dir = filepath.Dir(dir) {
		candidate := filepath.Join(dir, ".agents", name)
		if info, err := os.Stat(candidate); err == nil && info.IsDir() {
			return candidate
		}
		if dir == filepath.Dir(dir) {
			return filepath.Join(workingDir, ".agents", name)
		}
	}
}
