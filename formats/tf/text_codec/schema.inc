// Generated from TensorFlow 2.19.1 by scripts/generate_tf_schema.py.
R"schema(name: "tf.proto" syntax: "proto3" package: "regraft.tf"
dependency: "any.proto"
message_type { name: "SavedModel"
  field { name: "saved_model_schema_version" number: 1 type: TYPE_INT64 }
  field { name: "meta_graphs" number: 2 label: LABEL_REPEATED type_name: "MetaGraphDef" }
}
message_type { name: "VariableDef"
  field { name: "variable_name" number: 1 type: TYPE_BYTES }
  field { name: "initial_value_name" number: 6 type: TYPE_BYTES }
  field { name: "initializer_name" number: 2 type: TYPE_BYTES }
  field { name: "snapshot_name" number: 3 type: TYPE_BYTES }
  field { name: "save_slice_info_def" number: 4 type_name: "SaveSliceInfoDef" }
  field { name: "is_resource" number: 5 type: TYPE_BOOL }
  field { name: "trainable" number: 7 type: TYPE_BOOL }
  field { name: "synchronization" number: 8 type_name: "VariableSynchronization" }
  field { name: "aggregation" number: 9 type_name: "VariableAggregation" }
}
message_type { name: "MetaGraphDef"
  field { name: "meta_info_def" number: 1 type_name: "MetaGraphDef_MetaInfoDef" }
  field { name: "graph_def" number: 2 type_name: "GraphDef" }
  field { name: "saver_def" number: 3 type_name: "SaverDef" }
  field { name: "collection_def" number: 4 label: LABEL_REPEATED type_name: "MetaGraphDef_CollectionDefEntry" }
  field { name: "signature_def" number: 5 label: LABEL_REPEATED type_name: "MetaGraphDef_SignatureDefEntry" }
  field { name: "asset_file_def" number: 6 label: LABEL_REPEATED type_name: "AssetFileDef" }
  field { name: "object_graph_def" number: 7 type_name: "SavedObjectGraph" }
}
message_type { name: "SaveSliceInfoDef"
  field { name: "full_name" number: 1 type: TYPE_BYTES }
  field { name: "full_shape" number: 2 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "var_offset" number: 3 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "var_shape" number: 4 label: LABEL_REPEATED type: TYPE_INT64 }
}
message_type { name: "MetaGraphDef_MetaInfoDef"
  field { name: "meta_graph_version" number: 1 type: TYPE_BYTES }
  field { name: "stripped_op_list" number: 2 type_name: "OpList" }
  field { name: "any_info" number: 3 type_name: "google.protobuf.Any" }
  field { name: "tags" number: 4 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "tensorflow_version" number: 5 type: TYPE_BYTES }
  field { name: "tensorflow_git_version" number: 6 type: TYPE_BYTES }
  field { name: "stripped_default_attrs" number: 7 type: TYPE_BOOL }
  field { name: "function_aliases" number: 8 label: LABEL_REPEATED type_name: "MetaGraphDef_MetaInfoDef_FunctionAliasesEntry" }
}
message_type { name: "GraphDef"
  field { name: "node" number: 1 label: LABEL_REPEATED type_name: "NodeDef" }
  field { name: "versions" number: 4 type_name: "VersionDef" }
  field { name: "version" number: 3 type: TYPE_INT32 }
  field { name: "library" number: 2 type_name: "FunctionDefLibrary" }
  field { name: "debug_info" number: 5 type_name: "GraphDebugInfo" }
}
message_type { name: "SaverDef"
  field { name: "filename_tensor_name" number: 1 type: TYPE_BYTES }
  field { name: "save_tensor_name" number: 2 type: TYPE_BYTES }
  field { name: "restore_op_name" number: 3 type: TYPE_BYTES }
  field { name: "max_to_keep" number: 4 type: TYPE_INT32 }
  field { name: "sharded" number: 5 type: TYPE_BOOL }
  field { name: "keep_checkpoint_every_n_hours" number: 6 type: TYPE_FLOAT }
  field { name: "version" number: 7 type_name: "SaverDef_CheckpointFormatVersion" }
}
message_type { name: "MetaGraphDef_CollectionDefEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "CollectionDef" }
}
message_type { name: "MetaGraphDef_SignatureDefEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "SignatureDef" }
}
message_type { name: "AssetFileDef"
  field { name: "tensor_info" number: 1 type_name: "TensorInfo" }
  field { name: "filename" number: 2 type: TYPE_BYTES }
}
message_type { name: "SavedObjectGraph"
  field { name: "nodes" number: 1 label: LABEL_REPEATED type_name: "SavedObject" }
  field { name: "concrete_functions" number: 2 label: LABEL_REPEATED type_name: "SavedObjectGraph_ConcreteFunctionsEntry" }
}
message_type { name: "OpList"
  field { name: "op" number: 1 label: LABEL_REPEATED type_name: "OpDef" }
}
message_type { name: "MetaGraphDef_MetaInfoDef_FunctionAliasesEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type: TYPE_BYTES }
}
message_type { name: "NodeDef"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "op" number: 2 type: TYPE_BYTES }
  field { name: "input" number: 3 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "device" number: 4 type: TYPE_BYTES }
  field { name: "attr" number: 5 label: LABEL_REPEATED type_name: "NodeDef_AttrEntry" }
  field { name: "experimental_debug_info" number: 6 type_name: "NodeDef_ExperimentalDebugInfo" }
  field { name: "experimental_type" number: 7 type_name: "FullTypeDef" }
}
message_type { name: "VersionDef"
  field { name: "producer" number: 1 type: TYPE_INT32 }
  field { name: "min_consumer" number: 2 type: TYPE_INT32 }
  field { name: "bad_consumers" number: 3 label: LABEL_REPEATED type: TYPE_INT32 }
}
message_type { name: "FunctionDefLibrary"
  field { name: "function" number: 1 label: LABEL_REPEATED type_name: "FunctionDef" }
  field { name: "gradient" number: 2 label: LABEL_REPEATED type_name: "GradientDef" }
  field { name: "registered_gradients" number: 3 label: LABEL_REPEATED type_name: "RegisteredGradient" }
}
message_type { name: "GraphDebugInfo"
  field { name: "files" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "frames_by_id" number: 4 label: LABEL_REPEATED type_name: "GraphDebugInfo_FramesByIdEntry" }
  field { name: "traces_by_id" number: 6 label: LABEL_REPEATED type_name: "GraphDebugInfo_TracesByIdEntry" }
  field { name: "traces" number: 2 label: LABEL_REPEATED type_name: "GraphDebugInfo_TracesEntry" }
  field { name: "name_to_trace_id" number: 5 label: LABEL_REPEATED type_name: "GraphDebugInfo_NameToTraceIdEntry" }
}
message_type { name: "CollectionDef"
  field { name: "node_list" number: 1 type_name: "CollectionDef_NodeList" oneof_index: 0 }
  field { name: "bytes_list" number: 2 type_name: "CollectionDef_BytesList" oneof_index: 0 }
  field { name: "int64_list" number: 3 type_name: "CollectionDef_Int64List" oneof_index: 0 }
  field { name: "float_list" number: 4 type_name: "CollectionDef_FloatList" oneof_index: 0 }
  field { name: "any_list" number: 5 type_name: "CollectionDef_AnyList" oneof_index: 0 }
  oneof_decl { name: "kind" }
}
message_type { name: "SignatureDef"
  field { name: "inputs" number: 1 label: LABEL_REPEATED type_name: "SignatureDef_InputsEntry" }
  field { name: "outputs" number: 2 label: LABEL_REPEATED type_name: "SignatureDef_OutputsEntry" }
  field { name: "method_name" number: 3 type: TYPE_BYTES }
  field { name: "defaults" number: 4 label: LABEL_REPEATED type_name: "SignatureDef_DefaultsEntry" }
}
message_type { name: "TensorInfo"
  field { name: "dtype" number: 2 type_name: "DataType" }
  field { name: "tensor_shape" number: 3 type_name: "TensorShapeProto" }
  field { name: "name" number: 1 type: TYPE_BYTES oneof_index: 0 }
  field { name: "coo_sparse" number: 4 type_name: "TensorInfo_CooSparse" oneof_index: 0 }
  field { name: "composite_tensor" number: 5 type_name: "TensorInfo_CompositeTensor" oneof_index: 0 }
  oneof_decl { name: "encoding" }
}
message_type { name: "SavedObject"
  field { name: "children" number: 1 label: LABEL_REPEATED type_name: "TrackableObjectGraph_TrackableObject_ObjectReference" }
  field { name: "dependencies" number: 15 label: LABEL_REPEATED type_name: "TrackableObjectGraph_TrackableObject_ObjectReference" }
  field { name: "slot_variables" number: 3 label: LABEL_REPEATED type_name: "TrackableObjectGraph_TrackableObject_SlotVariableReference" }
  field { name: "saveable_objects" number: 11 label: LABEL_REPEATED type_name: "SavedObject_SaveableObjectsEntry" }
  field { name: "registered_name" number: 13 type: TYPE_BYTES }
  field { name: "serialized_user_proto" number: 14 type_name: "google.protobuf.Any" }
  field { name: "registered_saver" number: 16 type: TYPE_BYTES }
  field { name: "user_object" number: 4 type_name: "SavedUserObject" oneof_index: 0 }
  field { name: "asset" number: 5 type_name: "SavedAsset" oneof_index: 0 }
  field { name: "function" number: 6 type_name: "SavedFunction" oneof_index: 0 }
  field { name: "variable" number: 7 type_name: "SavedVariable" oneof_index: 0 }
  field { name: "bare_concrete_function" number: 8 type_name: "SavedBareConcreteFunction" oneof_index: 0 }
  field { name: "constant" number: 9 type_name: "SavedConstant" oneof_index: 0 }
  field { name: "resource" number: 10 type_name: "SavedResource" oneof_index: 0 }
  field { name: "captured_tensor" number: 12 type_name: "CapturedTensor" oneof_index: 0 }
  oneof_decl { name: "kind" }
}
message_type { name: "SavedObjectGraph_ConcreteFunctionsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "SavedConcreteFunction" }
}
message_type { name: "OpDef"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "input_arg" number: 2 label: LABEL_REPEATED type_name: "OpDef_ArgDef" }
  field { name: "output_arg" number: 3 label: LABEL_REPEATED type_name: "OpDef_ArgDef" }
  field { name: "control_output" number: 20 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "attr" number: 4 label: LABEL_REPEATED type_name: "OpDef_AttrDef" }
  field { name: "deprecation" number: 8 type_name: "OpDeprecation" }
  field { name: "summary" number: 5 type: TYPE_BYTES }
  field { name: "description" number: 6 type: TYPE_BYTES }
  field { name: "is_commutative" number: 18 type: TYPE_BOOL }
  field { name: "is_aggregate" number: 16 type: TYPE_BOOL }
  field { name: "is_stateful" number: 17 type: TYPE_BOOL }
  field { name: "allows_uninitialized_input" number: 19 type: TYPE_BOOL }
  field { name: "is_distributed_communication" number: 21 type: TYPE_BOOL }
}
message_type { name: "NodeDef_AttrEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "AttrValue" }
}
message_type { name: "NodeDef_ExperimentalDebugInfo"
  field { name: "original_node_names" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "original_func_names" number: 2 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type { name: "FullTypeDef"
  field { name: "type_id" number: 1 type_name: "FullTypeId" }
  field { name: "args" number: 2 label: LABEL_REPEATED type_name: "FullTypeDef" }
  field { name: "s" number: 3 type: TYPE_BYTES oneof_index: 0 }
  field { name: "i" number: 4 type: TYPE_INT64 oneof_index: 0 }
  oneof_decl { name: "attr" }
}
message_type { name: "FunctionDef"
  field { name: "signature" number: 1 type_name: "OpDef" }
  field { name: "attr" number: 5 label: LABEL_REPEATED type_name: "FunctionDef_AttrEntry" }
  field { name: "arg_attr" number: 7 label: LABEL_REPEATED type_name: "FunctionDef_ArgAttrEntry" }
  field { name: "resource_arg_unique_id" number: 8 label: LABEL_REPEATED type_name: "FunctionDef_ResourceArgUniqueIdEntry" }
  field { name: "node_def" number: 3 label: LABEL_REPEATED type_name: "NodeDef" }
  field { name: "ret" number: 4 label: LABEL_REPEATED type_name: "FunctionDef_RetEntry" }
  field { name: "control_ret" number: 6 label: LABEL_REPEATED type_name: "FunctionDef_ControlRetEntry" }
}
message_type { name: "GradientDef"
  field { name: "function_name" number: 1 type: TYPE_BYTES }
  field { name: "gradient_func" number: 2 type: TYPE_BYTES }
}
message_type { name: "RegisteredGradient"
  field { name: "gradient_func" number: 1 type: TYPE_BYTES }
  field { name: "registered_op_type" number: 2 type: TYPE_BYTES }
}
message_type { name: "GraphDebugInfo_FramesByIdEntry"
  field { name: "value" number: 2 type_name: "GraphDebugInfo_FileLineCol" }
  field { name: "key" number: 1 type: TYPE_FIXED64 oneof_index: 0 }
  oneof_decl { name: "_key" }
}
message_type { name: "GraphDebugInfo_TracesByIdEntry"
  field { name: "value" number: 2 type_name: "GraphDebugInfo_StackTrace" }
  field { name: "key" number: 1 type: TYPE_FIXED64 oneof_index: 0 }
  oneof_decl { name: "_key" }
}
message_type { name: "GraphDebugInfo_TracesEntry"
  field { name: "value" number: 2 type_name: "GraphDebugInfo_StackTrace" }
  field { name: "key" number: 1 type: TYPE_BYTES oneof_index: 0 }
  oneof_decl { name: "_key" }
}
message_type { name: "GraphDebugInfo_NameToTraceIdEntry"
  field { name: "key" number: 1 type: TYPE_BYTES oneof_index: 0 }
  field { name: "value" number: 2 type: TYPE_FIXED64 oneof_index: 1 }
  oneof_decl { name: "_key" }
  oneof_decl { name: "_value" }
}
message_type { name: "CollectionDef_NodeList"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type { name: "CollectionDef_BytesList"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type { name: "CollectionDef_Int64List"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 }
}
message_type { name: "CollectionDef_FloatList"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT }
}
message_type { name: "CollectionDef_AnyList"
  field { name: "value" number: 1 label: LABEL_REPEATED type_name: "google.protobuf.Any" }
}
message_type { name: "SignatureDef_InputsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "TensorInfo" }
}
message_type { name: "SignatureDef_OutputsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "TensorInfo" }
}
message_type { name: "SignatureDef_DefaultsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "TensorProto" }
}
message_type { name: "TensorInfo_CooSparse"
  field { name: "values_tensor_name" number: 1 type: TYPE_BYTES }
  field { name: "indices_tensor_name" number: 2 type: TYPE_BYTES }
  field { name: "dense_shape_tensor_name" number: 3 type: TYPE_BYTES }
}
message_type { name: "TensorInfo_CompositeTensor"
  field { name: "type_spec" number: 1 type_name: "TypeSpecProto" }
  field { name: "components" number: 2 label: LABEL_REPEATED type_name: "TensorInfo" }
}
message_type { name: "TensorShapeProto"
  field { name: "dim" number: 2 label: LABEL_REPEATED type_name: "TensorShapeProto_Dim" }
  field { name: "unknown_rank" number: 3 type: TYPE_BOOL }
}
message_type { name: "TrackableObjectGraph_TrackableObject_ObjectReference"
  field { name: "node_id" number: 1 type: TYPE_INT32 }
  field { name: "local_name" number: 2 type: TYPE_BYTES }
}
message_type { name: "TrackableObjectGraph_TrackableObject_SlotVariableReference"
  field { name: "original_variable_node_id" number: 1 type: TYPE_INT32 }
  field { name: "slot_name" number: 2 type: TYPE_BYTES }
  field { name: "slot_variable_node_id" number: 3 type: TYPE_INT32 }
}
message_type { name: "SavedUserObject"
  field { name: "identifier" number: 1 type: TYPE_BYTES }
  field { name: "version" number: 2 type_name: "VersionDef" }
  field { name: "metadata" number: 3 type: TYPE_BYTES }
}
message_type { name: "SavedAsset"
  field { name: "asset_file_def_index" number: 1 type: TYPE_INT32 }
}
message_type { name: "SavedFunction"
  field { name: "concrete_functions" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "function_spec" number: 2 type_name: "FunctionSpec" }
}
message_type { name: "SavedVariable"
  field { name: "dtype" number: 1 type_name: "DataType" }
  field { name: "shape" number: 2 type_name: "TensorShapeProto" }
  field { name: "trainable" number: 3 type: TYPE_BOOL }
  field { name: "synchronization" number: 4 type_name: "VariableSynchronization" }
  field { name: "aggregation" number: 5 type_name: "VariableAggregation" }
  field { name: "name" number: 6 type: TYPE_BYTES }
  field { name: "device" number: 7 type: TYPE_BYTES }
  field { name: "experimental_distributed_variable_components" number: 8 label: LABEL_REPEATED type_name: "SavedVariable" }
}
message_type { name: "SavedBareConcreteFunction"
  field { name: "concrete_function_name" number: 1 type: TYPE_BYTES }
  field { name: "argument_keywords" number: 2 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "allowed_positional_arguments" number: 3 type: TYPE_INT64 }
  field { name: "function_spec" number: 4 type_name: "FunctionSpec" }
}
message_type { name: "SavedConstant"
  field { name: "operation" number: 1 type: TYPE_BYTES }
}
message_type { name: "SavedResource"
  field { name: "device" number: 1 type: TYPE_BYTES }
}
message_type { name: "CapturedTensor"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "concrete_function" number: 2 type: TYPE_BYTES }
}
message_type { name: "SavedObject_SaveableObjectsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "SaveableObject" }
}
message_type { name: "SavedConcreteFunction"
  field { name: "bound_inputs" number: 2 label: LABEL_REPEATED type: TYPE_INT32 }
  field { name: "canonicalized_input_signature" number: 3 type_name: "StructuredValue" }
  field { name: "output_signature" number: 4 type_name: "StructuredValue" }
}
message_type { name: "OpDef_ArgDef"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "description" number: 2 type: TYPE_BYTES }
  field { name: "type" number: 3 type_name: "DataType" }
  field { name: "type_attr" number: 4 type: TYPE_BYTES }
  field { name: "number_attr" number: 5 type: TYPE_BYTES }
  field { name: "type_list_attr" number: 6 type: TYPE_BYTES }
  field { name: "handle_data" number: 7 label: LABEL_REPEATED type_name: "ResourceHandleProto_DtypeAndShape" }
  field { name: "is_ref" number: 16 type: TYPE_BOOL }
  field { name: "experimental_full_type" number: 17 type_name: "FullTypeDef" }
}
message_type { name: "OpDef_AttrDef"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "type" number: 2 type: TYPE_BYTES }
  field { name: "default_value" number: 3 type_name: "AttrValue" }
  field { name: "description" number: 4 type: TYPE_BYTES }
  field { name: "has_minimum" number: 5 type: TYPE_BOOL }
  field { name: "minimum" number: 6 type: TYPE_INT64 }
  field { name: "allowed_values" number: 7 type_name: "AttrValue" }
}
message_type { name: "OpDeprecation"
  field { name: "version" number: 1 type: TYPE_INT32 }
  field { name: "explanation" number: 2 type: TYPE_BYTES }
}
message_type { name: "AttrValue"
  field { name: "s" number: 2 type: TYPE_BYTES oneof_index: 0 }
  field { name: "i" number: 3 type: TYPE_INT64 oneof_index: 0 }
  field { name: "f" number: 4 type: TYPE_FLOAT oneof_index: 0 }
  field { name: "b" number: 5 type: TYPE_BOOL oneof_index: 0 }
  field { name: "type" number: 6 type_name: "DataType" oneof_index: 0 }
  field { name: "shape" number: 7 type_name: "TensorShapeProto" oneof_index: 0 }
  field { name: "tensor" number: 8 type_name: "TensorProto" oneof_index: 0 }
  field { name: "list" number: 1 type_name: "AttrValue_ListValue" oneof_index: 0 }
  field { name: "func" number: 10 type_name: "NameAttrList" oneof_index: 0 }
  field { name: "placeholder" number: 9 type: TYPE_BYTES oneof_index: 0 }
  oneof_decl { name: "value" }
}
message_type { name: "FunctionDef_AttrEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "AttrValue" }
}
message_type { name: "FunctionDef_ArgAttrEntry"
  field { name: "key" number: 1 type: TYPE_UINT32 }
  field { name: "value" number: 2 type_name: "FunctionDef_ArgAttrs" }
}
message_type { name: "FunctionDef_ResourceArgUniqueIdEntry"
  field { name: "key" number: 1 type: TYPE_UINT32 }
  field { name: "value" number: 2 type: TYPE_UINT32 }
}
message_type { name: "FunctionDef_RetEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type: TYPE_BYTES }
}
message_type { name: "FunctionDef_ControlRetEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type: TYPE_BYTES }
}
message_type { name: "GraphDebugInfo_FileLineCol"
  field { name: "file_index" number: 1 type: TYPE_INT32 oneof_index: 0 }
  field { name: "line" number: 2 type: TYPE_INT32 oneof_index: 1 }
  field { name: "col" number: 3 type: TYPE_INT32 oneof_index: 2 }
  field { name: "func" number: 4 type: TYPE_BYTES oneof_index: 3 }
  field { name: "code" number: 5 type: TYPE_BYTES oneof_index: 4 }
  oneof_decl { name: "_file_index" }
  oneof_decl { name: "_line" }
  oneof_decl { name: "_col" }
  oneof_decl { name: "_func" }
  oneof_decl { name: "_code" }
}
message_type { name: "GraphDebugInfo_StackTrace"
  field { name: "file_line_cols" number: 1 label: LABEL_REPEATED type_name: "GraphDebugInfo_FileLineCol" }
  field { name: "frame_id" number: 2 label: LABEL_REPEATED type: TYPE_FIXED64 }
}
message_type { name: "TensorProto"
  field { name: "dtype" number: 1 type_name: "DataType" }
  field { name: "tensor_shape" number: 2 type_name: "TensorShapeProto" }
  field { name: "version_number" number: 3 type: TYPE_INT32 }
  field { name: "tensor_content" number: 4 type: TYPE_BYTES }
  field { name: "half_val" number: 13 label: LABEL_REPEATED type: TYPE_INT32 }
  field { name: "float_val" number: 5 label: LABEL_REPEATED type: TYPE_FLOAT }
  field { name: "double_val" number: 6 label: LABEL_REPEATED type: TYPE_DOUBLE }
  field { name: "int_val" number: 7 label: LABEL_REPEATED type: TYPE_INT32 }
  field { name: "string_val" number: 8 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "scomplex_val" number: 9 label: LABEL_REPEATED type: TYPE_FLOAT }
  field { name: "int64_val" number: 10 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "bool_val" number: 11 label: LABEL_REPEATED type: TYPE_BOOL }
  field { name: "dcomplex_val" number: 12 label: LABEL_REPEATED type: TYPE_DOUBLE }
  field { name: "resource_handle_val" number: 14 label: LABEL_REPEATED type_name: "ResourceHandleProto" }
  field { name: "variant_val" number: 15 label: LABEL_REPEATED type_name: "VariantTensorDataProto" }
  field { name: "uint32_val" number: 16 label: LABEL_REPEATED type: TYPE_UINT32 }
  field { name: "uint64_val" number: 17 label: LABEL_REPEATED type: TYPE_UINT64 }
  field { name: "float8_val" number: 18 type: TYPE_BYTES }
}
message_type { name: "TypeSpecProto"
  field { name: "type_spec_class" number: 1 type_name: "TypeSpecProto_TypeSpecClass" }
  field { name: "type_state" number: 2 type_name: "StructuredValue" }
  field { name: "type_spec_class_name" number: 3 type: TYPE_BYTES }
  field { name: "num_flat_components" number: 4 type: TYPE_INT32 }
}
message_type { name: "TensorShapeProto_Dim"
  field { name: "size" number: 1 type: TYPE_INT64 }
  field { name: "name" number: 2 type: TYPE_BYTES }
}
message_type { name: "FunctionSpec"
  field { name: "fullargspec" number: 1 type_name: "StructuredValue" }
  field { name: "is_method" number: 2 type: TYPE_BOOL }
  field { name: "input_signature" number: 5 type_name: "StructuredValue" }
  field { name: "jit_compile" number: 6 type_name: "FunctionSpec_JitCompile" }
}
message_type { name: "SaveableObject"
  field { name: "save_function" number: 2 type: TYPE_INT32 }
  field { name: "restore_function" number: 3 type: TYPE_INT32 }
}
message_type { name: "StructuredValue"
  field { name: "none_value" number: 1 type_name: "NoneValue" oneof_index: 0 }
  field { name: "float64_value" number: 11 type: TYPE_DOUBLE oneof_index: 0 }
  field { name: "int64_value" number: 12 type: TYPE_SINT64 oneof_index: 0 }
  field { name: "string_value" number: 13 type: TYPE_BYTES oneof_index: 0 }
  field { name: "bool_value" number: 14 type: TYPE_BOOL oneof_index: 0 }
  field { name: "tensor_shape_value" number: 31 type_name: "TensorShapeProto" oneof_index: 0 }
  field { name: "tensor_dtype_value" number: 32 type_name: "DataType" oneof_index: 0 }
  field { name: "tensor_spec_value" number: 33 type_name: "TensorSpecProto" oneof_index: 0 }
  field { name: "type_spec_value" number: 34 type_name: "TypeSpecProto" oneof_index: 0 }
  field { name: "bounded_tensor_spec_value" number: 35 type_name: "BoundedTensorSpecProto" oneof_index: 0 }
  field { name: "list_value" number: 51 type_name: "ListValue" oneof_index: 0 }
  field { name: "tuple_value" number: 52 type_name: "TupleValue" oneof_index: 0 }
  field { name: "dict_value" number: 53 type_name: "DictValue" oneof_index: 0 }
  field { name: "named_tuple_value" number: 54 type_name: "NamedTupleValue" oneof_index: 0 }
  field { name: "tensor_value" number: 55 type_name: "TensorProto" oneof_index: 0 }
  field { name: "numpy_value" number: 56 type_name: "TensorProto" oneof_index: 0 }
  oneof_decl { name: "kind" }
}
message_type { name: "ResourceHandleProto_DtypeAndShape"
  field { name: "dtype" number: 1 type_name: "DataType" }
  field { name: "shape" number: 2 type_name: "TensorShapeProto" }
}
message_type { name: "AttrValue_ListValue"
  field { name: "s" number: 2 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "i" number: 3 label: LABEL_REPEATED type: TYPE_INT64 }
  field { name: "f" number: 4 label: LABEL_REPEATED type: TYPE_FLOAT }
  field { name: "b" number: 5 label: LABEL_REPEATED type: TYPE_BOOL }
  field { name: "type" number: 6 label: LABEL_REPEATED type_name: "DataType" }
  field { name: "shape" number: 7 label: LABEL_REPEATED type_name: "TensorShapeProto" }
  field { name: "tensor" number: 8 label: LABEL_REPEATED type_name: "TensorProto" }
  field { name: "func" number: 9 label: LABEL_REPEATED type_name: "NameAttrList" }
}
message_type { name: "NameAttrList"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "attr" number: 2 label: LABEL_REPEATED type_name: "NameAttrList_AttrEntry" }
}
message_type { name: "FunctionDef_ArgAttrs"
  field { name: "attr" number: 1 label: LABEL_REPEATED type_name: "FunctionDef_ArgAttrs_AttrEntry" }
}
message_type { name: "ResourceHandleProto"
  field { name: "device" number: 1 type: TYPE_BYTES }
  field { name: "container" number: 2 type: TYPE_BYTES }
  field { name: "name" number: 3 type: TYPE_BYTES }
  field { name: "hash_code" number: 4 type: TYPE_UINT64 }
  field { name: "maybe_type_name" number: 5 type: TYPE_BYTES }
  field { name: "dtypes_and_shapes" number: 6 label: LABEL_REPEATED type_name: "ResourceHandleProto_DtypeAndShape" }
}
message_type { name: "VariantTensorDataProto"
  field { name: "type_name" number: 1 type: TYPE_BYTES }
  field { name: "metadata" number: 2 type: TYPE_BYTES }
  field { name: "tensors" number: 3 label: LABEL_REPEATED type_name: "TensorProto" }
}
message_type { name: "NoneValue"
}
message_type { name: "TensorSpecProto"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "shape" number: 2 type_name: "TensorShapeProto" }
  field { name: "dtype" number: 3 type_name: "DataType" }
}
message_type { name: "BoundedTensorSpecProto"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "shape" number: 2 type_name: "TensorShapeProto" }
  field { name: "dtype" number: 3 type_name: "DataType" }
  field { name: "minimum" number: 4 type_name: "TensorProto" }
  field { name: "maximum" number: 5 type_name: "TensorProto" }
}
message_type { name: "ListValue"
  field { name: "values" number: 1 label: LABEL_REPEATED type_name: "StructuredValue" }
}
message_type { name: "TupleValue"
  field { name: "values" number: 1 label: LABEL_REPEATED type_name: "StructuredValue" }
}
message_type { name: "DictValue"
  field { name: "fields" number: 1 label: LABEL_REPEATED type_name: "DictValue_FieldsEntry" }
}
message_type { name: "NamedTupleValue"
  field { name: "name" number: 1 type: TYPE_BYTES }
  field { name: "values" number: 2 label: LABEL_REPEATED type_name: "PairValue" }
}
message_type { name: "NameAttrList_AttrEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "AttrValue" }
}
message_type { name: "FunctionDef_ArgAttrs_AttrEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "AttrValue" }
}
message_type { name: "DictValue_FieldsEntry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "StructuredValue" }
}
message_type { name: "PairValue"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "value" number: 2 type_name: "StructuredValue" }
}
enum_type { name: "VariableSynchronization"
  value { name: "VARIABLE_SYNCHRONIZATION_AUTO" number: 0 }
  value { name: "VARIABLE_SYNCHRONIZATION_NONE" number: 1 }
  value { name: "VARIABLE_SYNCHRONIZATION_ON_WRITE" number: 2 }
  value { name: "VARIABLE_SYNCHRONIZATION_ON_READ" number: 3 }
}
enum_type { name: "VariableAggregation"
  value { name: "VARIABLE_AGGREGATION_NONE" number: 0 }
  value { name: "VARIABLE_AGGREGATION_SUM" number: 1 }
  value { name: "VARIABLE_AGGREGATION_MEAN" number: 2 }
  value { name: "VARIABLE_AGGREGATION_ONLY_FIRST_REPLICA" number: 3 }
}
enum_type { name: "SaverDef_CheckpointFormatVersion"
  value { name: "LEGACY" number: 0 }
  value { name: "V1" number: 1 }
  value { name: "V2" number: 2 }
}
enum_type { name: "DataType"
  value { name: "DT_INVALID" number: 0 }
  value { name: "DT_FLOAT" number: 1 }
  value { name: "DT_DOUBLE" number: 2 }
  value { name: "DT_INT32" number: 3 }
  value { name: "DT_UINT8" number: 4 }
  value { name: "DT_INT16" number: 5 }
  value { name: "DT_INT8" number: 6 }
  value { name: "DT_STRING" number: 7 }
  value { name: "DT_COMPLEX64" number: 8 }
  value { name: "DT_INT64" number: 9 }
  value { name: "DT_BOOL" number: 10 }
  value { name: "DT_QINT8" number: 11 }
  value { name: "DT_QUINT8" number: 12 }
  value { name: "DT_QINT32" number: 13 }
  value { name: "DT_BFLOAT16" number: 14 }
  value { name: "DT_QINT16" number: 15 }
  value { name: "DT_QUINT16" number: 16 }
  value { name: "DT_UINT16" number: 17 }
  value { name: "DT_COMPLEX128" number: 18 }
  value { name: "DT_HALF" number: 19 }
  value { name: "DT_RESOURCE" number: 20 }
  value { name: "DT_VARIANT" number: 21 }
  value { name: "DT_UINT32" number: 22 }
  value { name: "DT_UINT64" number: 23 }
  value { name: "DT_FLOAT8_E5M2" number: 24 }
  value { name: "DT_FLOAT8_E4M3FN" number: 25 }
  value { name: "DT_FLOAT8_E4M3FNUZ" number: 26 }
  value { name: "DT_FLOAT8_E4M3B11FNUZ" number: 27 }
  value { name: "DT_FLOAT8_E5M2FNUZ" number: 28 }
  value { name: "DT_INT4" number: 29 }
  value { name: "DT_UINT4" number: 30 }
  value { name: "DT_FLOAT_REF" number: 101 }
  value { name: "DT_DOUBLE_REF" number: 102 }
  value { name: "DT_INT32_REF" number: 103 }
  value { name: "DT_UINT8_REF" number: 104 }
  value { name: "DT_INT16_REF" number: 105 }
  value { name: "DT_INT8_REF" number: 106 }
  value { name: "DT_STRING_REF" number: 107 }
  value { name: "DT_COMPLEX64_REF" number: 108 }
  value { name: "DT_INT64_REF" number: 109 }
  value { name: "DT_BOOL_REF" number: 110 }
  value { name: "DT_QINT8_REF" number: 111 }
  value { name: "DT_QUINT8_REF" number: 112 }
  value { name: "DT_QINT32_REF" number: 113 }
  value { name: "DT_BFLOAT16_REF" number: 114 }
  value { name: "DT_QINT16_REF" number: 115 }
  value { name: "DT_QUINT16_REF" number: 116 }
  value { name: "DT_UINT16_REF" number: 117 }
  value { name: "DT_COMPLEX128_REF" number: 118 }
  value { name: "DT_HALF_REF" number: 119 }
  value { name: "DT_RESOURCE_REF" number: 120 }
  value { name: "DT_VARIANT_REF" number: 121 }
  value { name: "DT_UINT32_REF" number: 122 }
  value { name: "DT_UINT64_REF" number: 123 }
  value { name: "DT_FLOAT8_E5M2_REF" number: 124 }
  value { name: "DT_FLOAT8_E4M3FN_REF" number: 125 }
  value { name: "DT_FLOAT8_E4M3FNUZ_REF" number: 126 }
  value { name: "DT_FLOAT8_E4M3B11FNUZ_REF" number: 127 }
  value { name: "DT_FLOAT8_E5M2FNUZ_REF" number: 128 }
  value { name: "DT_INT4_REF" number: 129 }
  value { name: "DT_UINT4_REF" number: 130 }
}
enum_type { name: "FullTypeId"
  value { name: "TFT_UNSET" number: 0 }
  value { name: "TFT_VAR" number: 1 }
  value { name: "TFT_ANY" number: 2 }
  value { name: "TFT_PRODUCT" number: 3 }
  value { name: "TFT_NAMED" number: 4 }
  value { name: "TFT_FOR_EACH" number: 20 }
  value { name: "TFT_CALLABLE" number: 100 }
  value { name: "TFT_TENSOR" number: 1000 }
  value { name: "TFT_ARRAY" number: 1001 }
  value { name: "TFT_OPTIONAL" number: 1002 }
  value { name: "TFT_LITERAL" number: 1003 }
  value { name: "TFT_ENCODED" number: 1004 }
  value { name: "TFT_SHAPE_TENSOR" number: 1005 }
  value { name: "TFT_BOOL" number: 200 }
  value { name: "TFT_UINT8" number: 201 }
  value { name: "TFT_UINT16" number: 202 }
  value { name: "TFT_UINT32" number: 203 }
  value { name: "TFT_UINT64" number: 204 }
  value { name: "TFT_INT8" number: 205 }
  value { name: "TFT_INT16" number: 206 }
  value { name: "TFT_INT32" number: 207 }
  value { name: "TFT_INT64" number: 208 }
  value { name: "TFT_HALF" number: 209 }
  value { name: "TFT_FLOAT" number: 210 }
  value { name: "TFT_DOUBLE" number: 211 }
  value { name: "TFT_BFLOAT16" number: 215 }
  value { name: "TFT_COMPLEX64" number: 212 }
  value { name: "TFT_COMPLEX128" number: 213 }
  value { name: "TFT_STRING" number: 214 }
  value { name: "TFT_DATASET" number: 10102 }
  value { name: "TFT_RAGGED" number: 10103 }
  value { name: "TFT_ITERATOR" number: 10104 }
  value { name: "TFT_MUTEX_LOCK" number: 10202 }
  value { name: "TFT_LEGACY_VARIANT" number: 10203 }
}
enum_type { name: "TypeSpecProto_TypeSpecClass"
  value { name: "UNKNOWN" number: 0 }
  value { name: "SPARSE_TENSOR_SPEC" number: 1 }
  value { name: "INDEXED_SLICES_SPEC" number: 2 }
  value { name: "RAGGED_TENSOR_SPEC" number: 3 }
  value { name: "TENSOR_ARRAY_SPEC" number: 4 }
  value { name: "DATA_DATASET_SPEC" number: 5 }
  value { name: "DATA_ITERATOR_SPEC" number: 6 }
  value { name: "OPTIONAL_SPEC" number: 7 }
  value { name: "PER_REPLICA_SPEC" number: 8 }
  value { name: "VARIABLE_SPEC" number: 9 }
  value { name: "ROW_PARTITION_SPEC" number: 10 }
  value { name: "REGISTERED_TYPE_SPEC" number: 12 }
  value { name: "EXTENSION_TYPE_SPEC" number: 13 }
}
enum_type { name: "FunctionSpec_JitCompile"
  value { name: "DEFAULT" number: 0 }
  value { name: "ON" number: 1 }
  value { name: "OFF" number: 2 }
}
)schema"
