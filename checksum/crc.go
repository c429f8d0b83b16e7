package checksum

import "hash/crc32"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// CRC32C extends crc, which is 0 at first, by data.
func CRC32C(crc uint32, data []byte) uint32 { return crc32.Update(crc, castagnoli, data) }
