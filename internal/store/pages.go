package store

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/zstd"
	xparquet "github.com/xitongsys/parquet-go/parquet"
)

// pageList is Parquet pages, as they will stand in the file. Arrow's page writer would set up a compressor for every
// dictionary, which is a third of all that clean allocates.
type pageList struct {
	bytes        []byte
	uncompressed int64
}

var compressor = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, // the options are valid
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20))
	return e
})

var headerWriter = thrift.NewTSerializerPoolSizeFactory(64, thrift.NewTCompactProtocolFactoryConf(nil))

// add compresses a page, and completes its header with the sizes.
func (p *pageList) add(content []byte, header *xparquet.PageHeader) {
	start := len(p.bytes)
	p.bytes = compressor().EncodeAll(content, p.bytes)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(content)), int32(len(p.bytes)-start)
	head, _ := headerWriter.Write(context.Background(), header) // writing to memory does not fail
	p.bytes = slices.Insert(p.bytes, start, head...)
	p.uncompressed += int64(len(head) + len(content))
}
