package rowtext

// Dates, times and durations are written as in ISO 8601, in the Gregorian calendar at all times.

import (
	"encoding/binary"
	"strconv"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Date appends the day that is so many after 1970-01-01.
func (s Style) Date(dst []byte, days int64) []byte {
	return s.quote(appendDate(s.quote(dst), time.Unix(days*secondsPerDay, 0).UTC()))
}

// Time appends the time of day that is count units after midnight.
func (s Style) Time(dst []byte, count int64, unit time.Duration) []byte {
	dst = s.quote(dst)
	if count < 0 {
		dst, count = append(dst, '-'), -count
	}
	perSecond := int64(time.Second / unit)
	return s.quote(appendClock(dst, count/perSecond, count%perSecond*int64(unit)))
}

// Timestamp appends the moment that is count units after the start of 1970.
func (s Style) Timestamp(dst []byte, count int64, unit time.Duration, utc bool) []byte {
	perSecond := int64(time.Second / unit)
	return s.Moment(dst, time.Unix(count/perSecond, count%perSecond*int64(unit)), utc)
}

// Moment appends the date and time that t has in UTC. utc adds the Z that says so.
func (s Style) Moment(dst []byte, t time.Time, utc bool) []byte {
	dst = append(appendDate(s.quote(dst), t.UTC()), 'T')
	dst = appendClock(dst, (t.Unix()%secondsPerDay+secondsPerDay)%secondsPerDay, int64(t.Nanosecond()))
	if utc {
		dst = append(dst, 'Z')
	}
	return s.quote(dst)
}

// DurationSize is the length of a stored duration: months, days and milliseconds, each an unsigned
// little-endian number of four bytes. Parquet calls it an interval.
const DurationSize = 12

// Duration appends a stored duration, as in P1M2DT3.5S.
func (s Style) Duration(dst, stored []byte) []byte {
	part := func(i int) int64 { return int64(binary.LittleEndian.Uint32(stored[4*i:])) }
	dst = strconv.AppendInt(append(s.quote(dst), 'P'), part(0), 10)
	dst = strconv.AppendInt(append(dst, 'M'), part(1), 10)
	dst = strconv.AppendInt(append(dst, "DT"...), part(2)/1000, 10)
	dst = appendFraction(dst, part(2)%1000*int64(time.Millisecond))
	return s.quote(append(dst, 'S'))
}

// appendDate gives a year outside 0 to 9999 a sign.
func appendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	dst = appendPair(appendPair(dst, int64(year/100)), int64(year%100))
	dst = appendPair(append(dst, '-'), int64(month))
	return appendPair(append(dst, '-'), int64(day))
}

func appendClock(dst []byte, seconds, nanoseconds int64) []byte {
	dst = append(appendPair(dst, seconds/3600), ':')
	dst = append(appendPair(dst, seconds/60%60), ':')
	return appendFraction(appendPair(dst, seconds%60), nanoseconds)
}

// appendPair appends at least two digits.
func appendPair(dst []byte, n int64) []byte {
	if n >= 100 {
		return strconv.AppendInt(dst, n, 10)
	}
	return append(dst, '0'+byte(n/10), '0'+byte(n%10))
}

// appendFraction appends the digits after the point up to the last that is not zero.
func appendFraction(dst []byte, nanoseconds int64) []byte {
	if nanoseconds <= 0 {
		return dst
	}
	point := len(dst)
	dst = strconv.AppendInt(dst, int64(time.Second)+nanoseconds, 10) // The leading 1 keeps the zeros after it.
	dst[point] = '.'
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
