/*
 * Makes an unpatched PostgreSQL 18 batch its own INSERT statements, through the
 * buffers that tamsim models, and under tamsim's settings.
 *
 *     LOAD 'buffers.so';
 *     SET tamsim.insert_method = multi;
 *     SET tamsim.insert_buffer = virtual;    -- or tuplestore, or heap
 *
 * The server parses and plans an INSERT as always. A hook then replaces the
 * function of the plan's top node, ModifyTable, by insert_in_batches below.
 * That collects rows and passes them to table_multi_insert, and leaves
 * constraints, indexes, foreign keys and AFTER triggers to the server's own code.
 *
 * The server's own INSERT runs if tamsim.insert_method is single, and wherever
 * the rule in tamsim.batch_when gives up. Any other INSERT that this code cannot
 * batch gets an error, so that single inserts are never timed as batches.
 *
 * This is a measuring tool for a scratch server, and not the proposed patch.
 */
#include "postgres.h"

#if PG_VERSION_NUM < 180000
#error "twins need PostgreSQL 18 or later"
#endif

#include <limits.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_proc.h"
#include "commands/trigger.h"
#include "executor/execPartition.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/tuplestore.h"

PG_MODULE_MAGIC;

/* The values of the settings, which have tamsim's names and meanings. */
enum { SINGLE, MULTI };
enum { VIRTUAL_SLOTS, TUPLESTORE, HEAP_TUPLES };
enum { SAFE, DEFAULTS };
enum { EACH, SHARED };

static const struct config_enum_entry method_names[] = {{"single", SINGLE, false}, {"multi", MULTI, false}, {0}};
static const struct config_enum_entry rule_names[] = {{"safe", SAFE, false}, {"defaults", DEFAULTS, false}, {0}};
static const struct config_enum_entry policy_names[] = {{"each", EACH, false}, {"shared", SHARED, false}, {0}};
static const struct config_enum_entry form_names[] = {
	{"virtual", VIRTUAL_SLOTS, false}, {"tuplestore", TUPLESTORE, false}, {"heap", HEAP_TUPLES, false}, {0}
};

static int	method = SINGLE;
static int	form = HEAP_TUPLES;
static int	rule = SAFE;
static int	partition_policy = EACH;
static int	max_rows = 1000;
static int	max_bytes = 0;
static int	kept_buffers = 32;

static const TupleTableSlotOps *const slot_kinds[] = {
	[VIRTUAL_SLOTS] = &TTSOpsVirtual,
	[TUPLESTORE] = &TTSOpsMinimalTuple,
	[HEAP_TUPLES] = &TTSOpsHeapTuple,
};

/* A statement's buffers may hold this much together, as in tamsim. */
#define MAX_MEMORY (16 * 1024 * 1024)
#define ROWS_BETWEEN_MEMORY_CHECKS 1000

/* A Fill is how much is waiting. */
typedef struct
{
	int			rows;
	Size		bytes;
} Fill;

/* A RowBuffer holds the rows that wait for one table, or for one partition. */
typedef struct
{
	MemoryContext memory;		/* holds the buffer itself, too */
	ResultRelInfo *table;
	TupleDesc	columns;
	List	   *slots;			/* made as they are needed, and then reused */
	Tuplestorestate *store;		/* if set, rows wait here and not in the slots */
	Fill		fill;
} RowBuffer;

/* A Load is one INSERT under way. */
typedef struct
{
	ModifyTableState *node;
	EState	   *executor;
	List	   *buffers;		/* the oldest first */
	Fill		fill;			/* of them all */
	MemoryContext buffer_memory;
	MemoryContext flush_memory; /* for the tuples that one flush forms */
} Load;

static void
refuse_if(bool condition, const char *what)
{
	if (condition)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("cannot batch an INSERT with %s", what));
}

/* Does for a row that is in the table what a single insert does last. */
static void
after_insert(const Load *load, ResultRelInfo *table, TupleTableSlot *row)
{
	List	   *deferred_keys = NIL;

	if (table->ri_NumIndices > 0)
		deferred_keys = ExecInsertIndexTuples(table, row, load->executor, false, false, NULL, NIL, false);
	/* This only queues events. A foreign key's check is one of them. */
	ExecARInsertTriggers(load->executor, table, row, deferred_keys, NULL);
}

/* Returns the rows that wait in a buffer, each in a slot. */
static TupleTableSlot **
waiting_rows(const RowBuffer *buffer)
{
	TupleTableSlot **rows = palloc_array(TupleTableSlot *, buffer->fill.rows);

	for (int i = 0; i < buffer->fill.rows; i++)
	{
		rows[i] = list_nth(buffer->slots, i);
		if (buffer->store != NULL)
			tuplestore_gettupleslot(buffer->store, true, false, rows[i]);
	}
	return rows;
}

static void
flush(Load *load, RowBuffer *buffer)
{
	MemoryContext caller;
	TupleTableSlot **rows;

	if (buffer->fill.rows == 0)
		return;
	caller = MemoryContextSwitchTo(load->flush_memory);
	rows = waiting_rows(buffer);
	table_multi_insert(buffer->table->ri_RelationDesc, rows, buffer->fill.rows, load->executor->es_output_cid, 0, NULL);
	MemoryContextSwitchTo(caller);

	for (int i = 0; i < buffer->fill.rows; i++)
	{
		after_insert(load, buffer->table, rows[i]);
		ExecClearTuple(rows[i]);
	}
	MemoryContextReset(load->flush_memory);
	if (buffer->store != NULL)
		tuplestore_clear(buffer->store);
	load->fill.rows -= buffer->fill.rows;
	load->fill.bytes -= buffer->fill.bytes;
	buffer->fill = (Fill) {0};
}

/* Flushes every buffer, and then frees the oldest until so many are left. The one in use is spared. */
static void
flush_all(Load *load, int keep, const RowBuffer *in_use)
{
	for (int i = 0; i < list_length(load->buffers); i++)
		flush(load, list_nth(load->buffers, i));
	while (list_length(load->buffers) > keep)
	{
		RowBuffer  *oldest = linitial(load->buffers);

		load->buffers = list_delete_first(load->buffers);
		if (oldest == in_use && keep > 0)
		{
			load->buffers = lappend(load->buffers, oldest);
			continue;
		}
		if (oldest->store != NULL)
			tuplestore_end(oldest->store);
		oldest->table->ri_FdwState = NULL;
		MemoryContextDelete(oldest->memory);
	}
}

/*
 * Returns a table's buffer, which is made for its first row. The table points
 * to it with a field that the server uses for foreign tables only.
 */
static RowBuffer *
buffer_of(Load *load, ResultRelInfo *table)
{
	Relation	relation = table->ri_RelationDesc;
	MemoryContext caller;
	RowBuffer  *buffer;

	refuse_if(relation->rd_rel->relkind != RELKIND_RELATION, "a target that is not a table");
	if (table->ri_FdwState != NULL)
		return table->ri_FdwState;
	refuse_if(table->ri_TrigDesc != NULL && table->ri_TrigDesc->trig_insert_before_row, "a BEFORE ROW trigger on a partition");
	if (relation->rd_rel->relhasindex && table->ri_IndexRelationDescs == NULL)
		ExecOpenIndices(table, false);

	caller = MemoryContextSwitchTo(AllocSetContextCreate(load->buffer_memory, "buffer", ALLOCSET_DEFAULT_SIZES));
	buffer = palloc0_object(RowBuffer);
	buffer->memory = CurrentMemoryContext;
	buffer->table = table;
	/* A copy is not reference-counted, so its slots can go with their memory. */
	buffer->columns = CreateTupleDescCopy(RelationGetDescr(relation));
	if (form == TUPLESTORE)
		buffer->store = tuplestore_begin_heap(false, false, work_mem);
	MemoryContextSwitchTo(caller);

	load->buffers = lappend(load->buffers, buffer);
	table->ri_FdwState = buffer;
	return buffer;
}

/* Returns the slot for a buffer's next row. */
static TupleTableSlot *
next_slot(RowBuffer *buffer)
{
	if (buffer->fill.rows == list_length(buffer->slots))
	{
		MemoryContext caller = MemoryContextSwitchTo(buffer->memory);

		buffer->slots = lappend(buffer->slots, MakeSingleTupleTableSlot(buffer->columns, slot_kinds[form]));
		MemoryContextSwitchTo(caller);
	}
	return list_nth(buffer->slots, buffer->fill.rows);
}

/* Returns the size of a row as a tuple, without forming one. */
static Size
tuple_size(TupleTableSlot *row)
{
	if (TTS_IS_HEAPTUPLE(row) || TTS_IS_BUFFERTUPLE(row))
		return ExecFetchSlotHeapTuple(row, false, NULL)->t_len;
	slot_getallattrs(row);
	return MAXALIGN(SizeofHeapTupleHeader) +
		heap_compute_data_size(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull);
}

/* Counts one more row, and says whether that reaches a limit. */
static bool
fills_up(Fill *fill, Size bytes)
{
	fill->rows++;
	fill->bytes += bytes;
	return fill->rows >= max_rows || (max_bytes > 0 && fill->bytes >= (Size) max_bytes);
}

/* Copies a row into a buffer, and flushes if that reaches a limit. */
static void
add_row(Load *load, RowBuffer *buffer, TupleTableSlot *row)
{
	TupleTableSlot *slot = next_slot(buffer);
	Size		bytes;
	bool		this_is_full;
	bool		all_are_full;

	if (buffer->store != NULL)
		tuplestore_puttupleslot(buffer->store, row);
	else
		row = ExecCopySlot(slot, row);
	bytes = max_bytes > 0 ? tuple_size(row) : 0;
	this_is_full = fills_up(&buffer->fill, bytes);
	all_are_full = fills_up(&load->fill, bytes);
	if (partition_policy == SHARED && all_are_full)
		flush_all(load, kept_buffers, buffer);
	else if (this_is_full)
		flush(load, buffer);
}

/* Finds a row's table, checks the row against it, and buffers the row. */
static void
insert_row(Load *load, TupleTableSlot *row)
{
	ResultRelInfo *table = load->node->resultRelInfo;
	PartitionTupleRouting *routing = load->node->mt_partition_tuple_routing;

	if (routing != NULL)
	{
		const TupleConversionMap *reordering;

		table = ExecFindPartition(load->node, table, routing, row, load->executor);
		reordering = ExecGetRootToChildMap(table, load->executor);
		if (reordering != NULL)
			row = execute_attr_map_slot(reordering->attrMap, row, table->ri_PartitionTupleSlot);
	}
	else if (table->ri_RelationDesc->rd_rel->relispartition)
		ExecPartitionCheck(table, row, load->executor, true);

	if (table->ri_RelationDesc->rd_att->constr != NULL)
	{
		refuse_if(table->ri_RelationDesc->rd_att->constr->has_generated_stored, "a generated column");
		ExecConstraints(table, row, load->executor);
	}
	add_row(load, buffer_of(load, table), row);
}

/* Runs a whole INSERT, in place of ExecModifyTable. */
static TupleTableSlot *
insert_in_batches(PlanState *node)
{
	Load		load = {
		.node = castNode(ModifyTableState, node),
		.executor = node->state,
		.buffer_memory = AllocSetContextCreate(CurrentMemoryContext, "buffers", ALLOCSET_DEFAULT_SIZES),
		.flush_memory = AllocSetContextCreate(CurrentMemoryContext, "flush", ALLOCSET_DEFAULT_SIZES),
	};

	for (;;)
	{
		TupleTableSlot *row;

		ResetPerTupleExprContext(load.executor);
		row = ExecProcNode(outerPlanState(node));
		if (TupIsNull(row))
			break;
		insert_row(&load, row);
		load.executor->es_processed++;
		if (load.executor->es_processed % ROWS_BETWEEN_MEMORY_CHECKS == 0 &&
			MemoryContextMemAllocated(load.buffer_memory, true) > MAX_MEMORY)
			flush_all(&load, kept_buffers, NULL);
	}
	flush_all(&load, 0, NULL);
	return NULL;
}

/*
 * What tamsim.batch_when asks about a statement. Only the planner still sees
 * which values are defaults, so it finds out, and leaves these bits in the
 * plan's planId, a field that is there for extensions.
 */
#define HAS_VOLATILE_DEFAULT	1
#define CALLS_USERS_VOLATILE	2

/* Says whether a value is among an INSERT's targets or in its VALUES, where the rewriter puts defaults. */
static bool
stores(const Query *insert, const Node *value)
{
	for (int i = 0; i < list_length(insert->targetList); i++)
		if (equal(list_nth_node(TargetEntry, insert->targetList, i)->expr, value))
			return true;
	for (int i = 1; i <= list_length(insert->rtable); i++)
	{
		const List *rows = rt_fetch(i, insert->rtable)->values_lists;

		for (int row = 0; row < list_length(rows); row++)
			if (list_member(list_nth(rows, row), value))
				return true;
	}
	return false;
}

/* Says whether an INSERT stores a volatile default other than nextval. */
static bool
has_volatile_default(const Query *insert, Relation table)
{
	for (int column = 1; column <= RelationGetNumberOfAttributes(table); column++)
	{
		Node	   *value;

		if (!TupleDescAttr(RelationGetDescr(table), column - 1)->atthasdef)
			continue;
		value = build_column_default(table, column);
		if (contain_volatile_functions_not_nextval((Node *) expression_planner((Expr *) value)) && stores(insert, value))
			return true;
	}
	return false;
}

static bool
is_users_volatile(Oid function, void *unused)
{
	return function >= FirstNormalObjectId && func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
calls_users_volatile(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, calls_users_volatile, NULL, 0);
	return check_functions_in_node(node, is_users_volatile, NULL) || expression_tree_walker(node, calls_users_volatile, NULL);
}

static int
hazards_of(Query *insert)
{
	Relation	table = table_open(rt_fetch(insert->resultRelation, insert->rtable)->relid, NoLock);
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	int			hazards = has_volatile_default(insert, table) ? HAS_VOLATILE_DEFAULT : 0;

	if (calls_users_volatile((Node *) insert, NULL))
		hazards |= CALLS_USERS_VOLATILE;
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		if (calls_users_volatile(stringToNode(constraints->check[i].ccbin), NULL))
			hazards |= CALLS_USERS_VOLATILE;
	table_close(table, NoLock);
	return hazards;
}

static planner_hook_type plan_query = standard_planner;

static PlannedStmt *
plan_and_note_hazards(Query *query, const char *text, int options, ParamListInfo parameters)
{
	int			hazards = method == MULTI && query->commandType == CMD_INSERT ? hazards_of(query) : 0;
	PlannedStmt *plan = plan_query(query, text, options, parameters);

	plan->planId = hazards;
	return plan;
}

/* Applies tamsim.batch_when. */
static bool
gives_up(const PlannedStmt *plan, const TriggerDesc *triggers)
{
	if (plan->hasReturning || (triggers != NULL && triggers->trig_insert_before_row))
		return true;
	return plan->planId & (rule == SAFE ? HAS_VOLATILE_DEFAULT | CALLS_USERS_VOLATILE : HAS_VOLATILE_DEFAULT);
}

static ExecutorStart_hook_type start_executor = standard_ExecutorStart;

static void
start_and_take_over(QueryDesc *query, int flags)
{
	const ModifyTable *plan;
	const TriggerDesc *triggers;

	start_executor(query, flags);
	/* An INSERT in a trigger's body is left alone. */
	if (method == SINGLE || query->operation != CMD_INSERT || query->dest->mydest == DestSPI)
		return;
	plan = castNode(ModifyTable, query->planstate->plan);
	triggers = castNode(ModifyTableState, query->planstate)->resultRelInfo->ri_TrigDesc;
	if (gives_up(query->plannedstmt, triggers))
		return;
	refuse_if(plan->onConflictAction != ONCONFLICT_NONE, "ON CONFLICT");
	refuse_if(plan->withCheckOptionLists != NIL, "a check option");
	if (triggers != NULL)
	{
		refuse_if(triggers->trig_insert_before_statement || triggers->trig_insert_after_statement, "a statement trigger");
		refuse_if(triggers->trig_insert_new_table, "a transition table");
	}
	ExecSetExecProcNode(query->planstate, insert_in_batches);
}

static void
define_choice(const char *name, const char *about, int *value, const struct config_enum_entry *names)
{
	DefineCustomEnumVariable(name, about, NULL, value, *value, names, PGC_USERSET, 0, NULL, NULL, NULL);
}

static void
define_number(const char *name, const char *about, int *value, int least, int unit)
{
	DefineCustomIntVariable(name, about, NULL, value, *value, least, INT_MAX, PGC_USERSET, unit, NULL, NULL, NULL);
}

void
_PG_init(void)
{
	define_choice("tamsim.insert_method", "Whether INSERT batches its rows.", &method, method_names);
	define_choice("tamsim.insert_buffer", "The form in which rows wait.", &form, form_names);
	define_choice("tamsim.batch_when", "What makes a statement give up batching.", &rule, rule_names);
	define_choice("tamsim.partition_flush", "Whose rows count toward the limits.", &partition_policy, policy_names);
	define_number("tamsim.batch_rows", "A batch ends at this many rows.", &max_rows, 1, 0);
	define_number("tamsim.batch_bytes", "A batch ends at this many bytes, unless that is 0.", &max_bytes, 0, GUC_UNIT_BYTE);
	define_number("tamsim.partition_buffers", "How many buffers outlive a flush of them all.", &kept_buffers, 0, 0);
	/* A script that sets any other of tamsim's settings must fail, and not be timed without it. */
	MarkGUCPrefixReserved("tamsim");

	if (planner_hook != NULL)
		plan_query = planner_hook;
	planner_hook = plan_and_note_hazards;
	if (ExecutorStart_hook != NULL)
		start_executor = ExecutorStart_hook;
	ExecutorStart_hook = start_and_take_over;
}
