//go:build cgo

package mpi

// #include <stdlib.h>
// #include "shim.h"
import "C"

import "unsafe"

func (*world) Variable(name string) (Variable, bool) {
	cName, found := C.CString(name), (*C.struct_pf_variable)(C.malloc(C.sizeof_struct_pf_variable))
	defer C.free(unsafe.Pointer(cName))
	defer C.free(unsafe.Pointer(found))
	if C.pf_variable(cName, found) == 0 {
		return Variable{}, false
	}
	v := Variable{
		Index: int64(found.index), Value: int64(found.value), Choices: map[int]string{},
		Text: C.GoString(&found.text[0]), Description: C.GoString(&found.description[0]),
	}
	for i := range found.choices {
		var value C.int
		choice := C.GoString(C.pf_variable_choice(i, &value))
		v.Choices[int(value)] = choice
	}
	return v, true
}
