#include "api/tools.h"
#include "formats/output.h"

namespace regraft::api {

TextFile::TextFile(const std::filesystem::path& path)
    : output_(std::make_unique<Output>(Output::to_file(path))) {}

TextFile::~TextFile() = default;

void TextFile::commit(std::string_view text) {
  output_->write(text);
  output_->commit();
}

}  // namespace regraft::api
