package value

// File is a handle to bytes that the server keeps on disk. Its id is random and
// opens only within the run that stored it and that run's relatives, so data
// that merely looks like a handle opens nothing.
type File struct {
	ID     string `json:"$file"`
	Name   string `json:"name"`
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Value returns the handle as data.
func (f File) Value() Value {
	return Object(
		Member{"$file", String(f.ID)},
		Member{"name", String(f.Name)},
		Member{"type", String(f.Type)},
		Member{"size", Int(f.Size)},
		Member{"sha256", String(f.SHA256)},
	)
}

// File reads the value as a handle, if it has that shape.
func (v Value) File() (File, bool) {
	var f File
	if v.Get("$file").Kind() != KindString || Decode(v, &f) != nil {
		return File{}, false
	}
	return f, true
}
