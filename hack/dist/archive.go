package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// fixedTime makes the same binaries give the same archives. Zip can hold nothing earlier.
var fixedTime = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)

// file is a folder when its name ends in a slash.
type file struct {
	name string
	mode int64
	data []byte
}

func readFile(path, name string, mode int64) (file, error) {
	data, err := os.ReadFile(path)
	return file{name: name, mode: mode, data: data}, err
}

func tarOf(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: fixedTime}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func gzipped(data []byte) ([]byte, error) {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}

func tarGzOf(files []file) ([]byte, error) {
	plain, err := tarOf(files)
	if err != nil {
		return nil, err
	}
	return gzipped(plain)
}

func zipOf(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(fs.FileMode(f.mode))
		writer, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func untar(reader io.Reader) (map[string]file, error) {
	files := map[string]file{}
	archive := tar.NewReader(reader)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		files[header.Name] = file{name: header.Name, mode: header.Mode, data: data}
	}
}

func untarGz(data []byte) (map[string]file, error) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return untar(reader)
}
