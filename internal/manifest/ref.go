package manifest

// Ref names an object.
type Ref struct {
	Group, Kind, Namespace, Name string
}

// String is Kind/name.
func (r Ref) String() string { return r.Kind + "/" + r.Name }
