package wasmabi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

const (
	header = "\x00asm\x01\x00\x00\x00"

	pageSize = 1 << 16
	// The memory that the host supplies, and the limit of one that declares none.
	firstPages, usualPages = 256, 512
	manyPages, mostPages   = 1024, 4096

	typeSection, importSection, memorySection, exportSection = 1, 2, 5, 7
)

// pageLimit reads how far the module's memory may grow, which the compiler must know beforehand.
func pageLimit(module []byte) (uint32, error) {
	if !bytes.HasPrefix(module, []byte(header[:4])) {
		return 0, errors.New("its entry is not a WebAssembly module")
	} else if !bytes.HasPrefix(module, []byte(header)) {
		return 0, errors.New("its entry is not of WebAssembly's binary version 1")
	}
	in := bytes.NewBuffer(module[len(header):])
	next := func() uint64 {
		n, _ := binary.ReadUvarint(in) // the compiler reports a module that is cut short
		return n
	}
	for in.Len() > 0 {
		if id, size := next(), next(); id != memorySection || size <= 1 {
			in.Next(int(min(size, uint64(in.Len()))))
			continue
		}
		_, flags, pages := next(), next(), next()
		limit := max(usualPages, min(pages+firstPages, mostPages), pages)
		if flags&1 != 0 {
			limit = next()
		}
		if limit > mostPages {
			return 0, fmt.Errorf("it asks for %d pages of memory, and the limit is %d", limit, mostPages)
		}
		return uint32(limit), nil
	}
	return usualPages, nil
}

// scan refuses what the host never links, and warns of what is odd.
func scan(module wazero.CompiledModule, pages uint32) (notes []string, err error) {
	var blocked []string
	for _, function := range module.ImportedFunctions() {
		if from, name, _ := function.Import(); from != "env" {
			blocked = append(blocked, from+"."+name)
		} else if hostFunctions[name] == nil {
			notes = append(notes, fmt.Sprintf("it imports env.%s, which the host does not have; calling that fails the call", name))
		}
	}
	if blocked != nil {
		return nil, fmt.Errorf("it is blocked, since it imports %s; WASI is never linked, so build it for a target without", strings.Join(blocked, ", "))
	}
	if pages > manyPages {
		notes = append(notes, fmt.Sprintf("it may take %d MB of memory", pages/16))
	}
	return notes, nil
}

// envModule assembles the module "env". A host module cannot export a memory,
// so this one holds it, and passes the functions of "host" on.
func envModule(functions []api.FunctionDefinition, memories []api.MemoryDefinition) []byte {
	number := func(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }
	vector := func(items []byte) []byte { return append(number(len(items)), items...) }
	var types, imports, limits, exports [][]byte
	for i, function := range functions {
		_, name, _ := function.Import()
		types = append(types, slices.Concat([]byte{0x60}, vector(function.ParamTypes()), vector(function.ResultTypes())))
		imports = append(imports, slices.Concat(vector([]byte("host")), vector([]byte(name)), []byte{api.ExternTypeFunc}, number(i)))
		exports = append(exports, slices.Concat(vector([]byte(name)), []byte{api.ExternTypeFunc}, number(i)))
	}
	for _, memory := range memories {
		most, _ := memory.Max() // the runtime's limit, unless the module names a lower one
		limits = append(limits, slices.Concat([]byte{1}, number(int(min(max(memory.Min(), firstPages), most))), number(int(most))))
		exports = append(exports, slices.Concat(vector([]byte("memory")), []byte{api.ExternTypeMemory, 0}))
	}
	section := func(id byte, entries [][]byte) []byte {
		return append([]byte{id}, vector(append(number(len(entries)), slices.Concat(entries...)...))...)
	}
	return slices.Concat([]byte(header), section(typeSection, types), section(importSection, imports), section(memorySection, limits), section(exportSection, exports))
}
