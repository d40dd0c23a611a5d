// The field numbers of TensorFlow's outer messages. Each inner one is with the code that reads it.
#pragma once

#include "formats/protobuf/message.h"

namespace regraft::tf {

using protobuf::Field;
using protobuf::Fields;
using protobuf::find_all_bytes;
using protobuf::find_bytes;
using protobuf::find_integer;
using protobuf::MapEntry;
using protobuf::Message;
using protobuf::Tag;
using protobuf::take_varint;
using protobuf::Wire;

// clang-format off
namespace saved_model { enum : Tag { kSchemaVersion = 1, kMetaGraphs = 2 }; }
namespace meta_graph {
enum : Tag {
  kInfo = 1, kGraph = 2, kSaver = 3, kCollections = 4, kSignatures = 5, kAssets = 6, kObjects = 7
};
}
namespace graph_def { enum : Tag { kNode = 1, kLibrary = 2, kVersions = 4 }; }
namespace version_def { enum : Tag { kProducer = 1 }; }
namespace library { enum : Tag { kFunction = 1 }; }
namespace function_def {
enum : Tag { kSignature = 1, kNode = 3, kRet = 4, kAttr = 5, kControlRet = 6, kArgAttr = 7 };
}
namespace node_def {
enum : Tag { kName = 1, kOp = 2, kInput = 3, kDevice = 4, kAttr = 5, kDebugInfo = 6 };
}
namespace op_def {
enum : Tag { kName = 1, kInput = 2, kOutput = 3, kAttr = 4, kStateful = 17, kControlOutput = 20 };
}
namespace arg_def {
enum : Tag { kName = 1, kType = 3, kTypeAttr = 4, kNumberAttr = 5, kTypeListAttr = 6, kRef = 16 };
}
namespace attr_def { enum : Tag { kName = 1, kType = 2, kDefault = 3 }; }
// clang-format on

}  // namespace regraft::tf
