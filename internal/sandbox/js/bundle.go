package js

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/emerald-flow/emerald/internal/value"
)

// Source is JavaScript or TypeScript to bundle.
type Source struct {
	// Main is the first module. Its imports start from Dir, and may not leave it.
	Main, Dir string
	// Modules are supplied by the host, by the name under which they are imported.
	Modules map[string]string
}

// Bundle makes one script of the modules, without checking types. It also
// returns the content of each file that went in, by path.
func Bundle(source Source) (script string, files map[string][]byte, err error) {
	dir, err := filepath.EvalSymlinks(source.Dir)
	if err != nil {
		return "", nil, err
	}
	l := &loader{dir: dir, modules: source.Modules, files: make(chan map[string][]byte, 1)}
	l.files <- map[string][]byte{}
	result := api.Build(api.BuildOptions{
		Stdin:         &api.StdinOptions{Contents: source.Main, ResolveDir: dir, Sourcefile: "host:main", Loader: api.LoaderTS},
		AbsWorkingDir: dir, Bundle: true, Format: api.FormatESModule, Target: api.ES2017, LogLevel: api.LogLevelSilent,
		// The wrapper makes await valid at the top of a module.
		Supported: map[string]bool{"top-level-await": true, "bigint": true},
		Banner:    map[string]string{"js": `(async () => { "use strict";`}, Footer: map[string]string{"js": "})()"},
		Define:    map[string]string{"import.meta.main": "false", "import.meta.url": value.String("file://" + filepath.ToSlash(dir) + "/").JSON()},
		Sourcemap: api.SourceMapInline, SourcesContent: api.SourcesContentExclude, TsconfigRaw: "{}",
		Plugins: []api.Plugin{{Name: "host", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, l.resolve)
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, l.load)
		}}},
	})
	var problems []error
	for _, problem := range result.Errors[:min(len(result.Errors), 10)] {
		if at := problem.Location; at != nil && !strings.HasPrefix(at.File, "host:") {
			problem.Text = fmt.Sprintf("%s, line %d: %s", at.File, at.Line, problem.Text)
		}
		problems = append(problems, errors.New(problem.Text))
	}
	if problems != nil {
		return "", nil, errors.Join(problems...)
	}
	return string(result.OutputFiles[0].Contents), <-l.files, nil
}

type loader struct {
	dir     string
	modules map[string]string
	files   chan map[string][]byte // held by one of esbuild's goroutines at a time
}

var loaders = map[string]api.Loader{
	".ts": api.LoaderTS, ".mts": api.LoaderTS, ".cts": api.LoaderTS, ".tsx": api.LoaderTSX,
	".js": api.LoaderJS, ".mjs": api.LoaderJS, ".cjs": api.LoaderJS, ".jsx": api.LoaderJSX, ".json": api.LoaderJSON,
}

func (l *loader) resolve(args api.OnResolveArgs) (api.OnResolveResult, error) {
	if _, supplied := l.modules[args.Path]; supplied {
		return api.OnResolveResult{Path: args.Path, Namespace: "host"}, nil
	}
	if strings.Contains(args.Path, ":") || strings.HasPrefix(args.Path, "//") {
		return api.OnResolveResult{}, fmt.Errorf("the import %q is refused: remote and Node.js modules are not loaded; copy the code into the folder, and import it by a relative path", args.Path)
	}
	return api.OnResolveResult{}, nil
}

func (l *loader) load(args api.OnLoadArgs) (api.OnLoadResult, error) {
	if args.Namespace == "host" {
		return api.OnLoadResult{Contents: new(l.modules[args.Path]), Loader: api.LoaderJS}, nil
	}
	// esbuild has followed the links in the path.
	if inside, err := filepath.Rel(l.dir, args.Path); err != nil || !filepath.IsLocal(inside) {
		return api.OnLoadResult{}, fmt.Errorf("the import of %s is refused: it lies outside %s", args.Path, l.dir)
	}
	kind, known := loaders[filepath.Ext(args.Path)]
	if !known {
		return api.OnLoadResult{}, fmt.Errorf("%s is not JavaScript, TypeScript or JSON", filepath.Base(args.Path))
	}
	content, err := os.ReadFile(args.Path)
	files := <-l.files
	files[args.Path] = content
	l.files <- files
	return api.OnLoadResult{Contents: new(string(content)), Loader: kind}, err
}
