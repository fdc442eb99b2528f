package corrupt

// UserDefined reports whether k comes from [New]. Its name then says nothing of what it does.
func (k Kind) UserDefined() bool { return k.custom }
