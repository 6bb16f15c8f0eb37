// Package boost reads and writes PLogP models as Boost.Serialization archives
// of CPM's class plogp_p2p_model, alone or in a std::vector:
//
//	model  = [class] nsizes nsizes_max L row*nsizes
//	row    = size time RTT RTT_min os os_cnfint os_min or or_cnfint or_min g
//	vector = [class] count item_version model*count
//
// A class preamble stands only where its C++ type first occurs. Binary
// archives are those of a 64-bit little-endian machine.
package boost

import (
	"bytes"
	"encoding/binary"
)

const (
	signature = "serialization::archive"
	textStart = "22 " + signature

	// version is read by every Boost from 1.63 to 1.91 at least.
	version = 9
)

var (
	binaryStart = append(binary.LittleEndian.AppendUint64(nil, uint64(len(signature))), signature...)
	// The sizes of int, long, float and double, and a 1 that shows the byte order.
	machine = []byte{4, 8, 4, 8, 1, 0, 0, 0}
)

// IsArchive reports whether a file that starts so is an archive of any kind.
func IsArchive(head []byte) bool {
	return bytes.Contains(head[:min(len(head), 200)], []byte(signature))
}
