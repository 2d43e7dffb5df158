package typeenc

// anyObject is id.
var anyObject = &Type{Kind: Object}

// basicTypes has the type of each letter that stands alone, and nil for the others.
var basicTypes = [256]*Type{
	'c': {Kind: Basic, Name: "char"},
	'C': {Kind: Basic, Name: "unsigned char"},
	's': {Kind: Basic, Name: "short"},
	'S': {Kind: Basic, Name: "unsigned short"},
	'i': {Kind: Basic, Name: "int"},
	'I': {Kind: Basic, Name: "unsigned int"},
	'l': {Kind: Basic, Name: "long"},
	'L': {Kind: Basic, Name: "unsigned long"},
	'q': {Kind: Basic, Name: "long long"},
	'Q': {Kind: Basic, Name: "unsigned long long"},
	't': {Kind: Basic, Name: "__int128"},
	'T': {Kind: Basic, Name: "unsigned __int128"},
	' ': {Kind: Basic, Name: "_Float16"},
	'f': {Kind: Basic, Name: "float"},
	'd': {Kind: Basic, Name: "double"},
	'D': {Kind: Basic, Name: "long double"},
	'B': {Kind: Basic, Name: "BOOL"},
	'v': {Kind: Basic, Name: "void"},
	'#': {Kind: Basic, Name: "Class"},
	':': {Kind: Basic, Name: "SEL"},
}
