#include <gtest/gtest.h>

#include "formats/protobuf/message.h"
#include "regraft/error.h"

namespace regraft::protobuf {
namespace {

using namespace std::string_literals;

TEST(Protobuf, FieldsGiveBackWhatAMessageWasGiven) {
  const std::string long_text(5000, 'w');
  Message message;
  message.add_integer(1, -7);
  message.add_float(2, 0.5F);
  message.add_string(300, "far");
  message.add_borrowed(4, long_text);
  const std::string bytes = message.str();

  std::vector<Field> fields;
  for (const Field& field : Fields(bytes)) fields.push_back(field);
  ASSERT_EQ(fields.size(), 4U);
  EXPECT_EQ(fields[0].integer(), -7);
  EXPECT_EQ(fields[1].real(), 0.5F);
  EXPECT_EQ(fields[2].tag(), 300U);
  EXPECT_EQ(fields[2].bytes(), "far");
  EXPECT_EQ(fields[3].bytes(), long_text);
  EXPECT_EQ(message.size(), bytes.size());
}

TEST(Protobuf, AGroupIsOneFieldWhateverItHolds) {
  const std::string group = "\x7b\x0a\x01x\x13\x08\x01\x14\x7c";
  const std::string bytes = group + "\x0a\x01y";
  EXPECT_EQ(Field(bytes).whole(), group);
  EXPECT_EQ(find_all_bytes(bytes, 1), std::vector<std::string_view>{"y"});
  for (std::size_t size = 1; size < group.size(); ++size) {
    EXPECT_THROW(find_bytes(group.substr(0, size), 1), Error) << size;
  }
}

TEST(Protobuf, AFieldOfAnotherWireTypeIsUnknown) {
  const std::string bytes = "\x0a\x01x\x08\x05";
  EXPECT_EQ(find_bytes(bytes, 1), "x");
  EXPECT_EQ(find_integer(bytes, 1), 5);
  EXPECT_THROW(Field(bytes).integer(), Error);
}

TEST(Protobuf, BytesThatAreNoFieldAreRefused) {
  for (const std::string& bytes : {"\x00\x00"s, "\x0c"s, "\x0e\x00"s, "\x03\x04"s}) {
    EXPECT_THROW(find_bytes(bytes, 1), Error);
  }
}

}  // namespace
}  // namespace regraft::protobuf
