package refs

import "strings"

// isClient reports whether word is the name of a storage SDK client class.
func isClient(word string) bool {
	if len(word) < 8 || word[0] > 'Z' {
		return false
	}
	switch word {
	case "DataLakeServiceClient", "DataLakeFileClient", "DataLakeDirectoryClient", "FileSystemClient",
		"DataLakeServiceClientBuilder", "BlobServiceClient", "BlobClient", "ContainerClient",
		"BlobServiceClientBuilder", "BlockBlobService", "CloudStorageAccount", "ShareServiceClient",
		"ShareFileClient", "AzureDLFileSystem", "AzureBlobFileSystem", "S3FileSystem", "AmazonS3Client",
		"AmazonS3ClientBuilder", "S3Client", "GCSFileSystem":
		return true
	}
	return false
}

// inferClient returns the storage client that the call receiver.name(args) creates or uses, or "". A client is often
// constructed elsewhere, so it is also identified by method names unique to it.
func inferClient(receiver, name string, args arguments) string {
	switch name {
	case "client", "resource":
		if args.findLiteral(0, "service_name") == "s3" {
			return "boto3"
		}
	case "Client":
		if receiver == "storage" {
			return "storage.Client"
		}
	case "get_file_system_client", "get_directory_client", "get_sub_directory_client", "get_file_client",
		"list_file_systems", "getFileSystemClient", "getDirectoryClient", "getFileClient":
		return "DataLakeServiceClient"
	case "get_container_client", "get_blob_client", "upload_blob", "download_blob", "delete_blob", "start_copy_from_url",
		"getBlobContainerClient", "getBlobClient":
		return "BlobServiceClient"
	case "put_object", "list_objects", "list_objects_v2", "head_object", "copy_object", "delete_objects",
		"upload_fileobj", "download_fileobj":
		return "boto3"
	case "get_object", "delete_object", "upload_file", "download_file", "Bucket", "Object":
		if _, named := args.findArgument(-1, "Bucket"); named || strings.Contains(strings.ToLower(receiver), "s3") {
			return "boto3"
		}
	case "upload_from_filename", "upload_from_string", "download_to_filename", "download_as_bytes", "download_as_text":
		return "storage.Client"
	}
	return ""
}
