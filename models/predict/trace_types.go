package predict

import "fmt"

// typeSizes has the bytes of the datatypes that SimGrid numbers, as it counts them on a 64-bit machine.
var typeSizes = []float64{
	8, 4, 1, 2, 8, 4, 1, 8, 1, 1, 2, 4, 8, 8, 16, 4, 1, 1, 2, 4, 8, 1, 2, 4, 8, // C's plain types, 0 to 24
	8, 16, 32, 8, 8, // complex types, addresses and offsets
	8, 16, 16, 8, 8, 8, 16, 16, // pairs
	4, 4, 8, 16, 8, 16, 16, 4, 2, 4, 8, 16, // Fortran's
	32, 1, 8, 16, 32, 0, 0, 1, 8, 8, // the rest, 50 to 59
}

// derivedType stands in a trace for every datatype that the program made itself.
const derivedType = -1

func sizeOfType(number float64) (float64, error) {
	index := int(number)
	switch {
	case number == derivedType:
		return 0, fmt.Errorf("the trace does not say how large a derived datatype (%d) is; "+
			"put the message's bytes for its count, and 6 (MPI_BYTE) for its type", derivedType)
	case float64(index) != number || index < 0 || index >= len(typeSizes):
		return 0, fmt.Errorf("%v is none of SimGrid's datatypes, which go from 0 to %d", number, len(typeSizes)-1)
	}
	return typeSizes[index], nil
}
